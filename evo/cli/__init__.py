"""The `evoduel` command. Its modules import heavy packages inside functions, so that --help is instant."""
