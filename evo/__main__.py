from evo.cli.main import main

raise SystemExit(main())
