"""The native back end, for Linux. This package is the host's side, and `forkserver` the cell's."""
