"""The microVM back end: QEMU, with a kernel of the cell's own. One VM serves one cell.

image     `sandtutor setup microvm`: a kernel, and an initramfs made of this Python
snapshot  boots that once, and saves the machine as it waits for its cell
backend   restores a copy of the snapshot for each cell
init      the first process in the VM
"""

# Paths inside the VM.
MODULES = "/modules"
OURS = "/sandbox/sandtutor"
SITE = "/sandbox/site-packages"
