"""The container back end: podman or Docker, with gVisor if asked for. One container serves one cell.

backend   starts a container for each cell
engine    finds and calls podman or Docker
image     builds and checks the image
agent     runs inside the container, and holds the cell
"""
