"""The Linux back end. This package is the host's side; `forkserver` is the other."""
