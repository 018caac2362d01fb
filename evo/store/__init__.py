"""What evoduel keeps on disk: saved players, run folders and replays. See docs/formats.md."""
