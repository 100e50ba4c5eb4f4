"""Which modules, calls and paths the static checks look for, by topic."""

# Severities. RISKY blocks a program only under strict checks, and DANGEROUS under standard ones too.
# DENIED always blocks: the operator or the exercise named it.
RISKY, DANGEROUS, DENIED = "risky", "dangerous", "denied"


def _words(names: str) -> set[str]:
    return set(names.split())


def _by_topic(**topics: str) -> dict[str, str]:
    return {name: topic for topic, names in topics.items() for name in names.split()}


# A name covers its submodules. `urllib.parse`, `http.HTTPStatus` and thread pools are harmless.
DANGEROUS_MODULES = _by_topic(
    process="subprocess _posixsubprocess _winapi pty pexpect sh psutil webbrowser antigravity",
    parallel="multiprocessing _multiprocessing concurrent.futures.process",
    network=(
        "socket _socket ssl socketserver ftplib imaplib nntplib poplib smtplib smtpd telnetlib xmlrpc "
        "http.client http.server urllib.request wsgiref.simple_server "
        "aiohttp httpx paramiko requests urllib3 websockets"
    ),
    native="ctypes _ctypes cffi _cffi_backend winreg",
)

RISKY_MODULES = _by_topic(
    files="os posix nt pathlib shutil glob",
    system="fcntl mmap resource signal",
    dynamic="importlib runpy",
)

DANGEROUS_CALLS = _by_topic(
    process=(
        "os.system os.popen os.startfile os.posix_spawn os.posix_spawnp os.kill os.killpg "
        "os.execl os.execle os.execlp os.execlpe os.execv os.execve os.execvp os.execvpe "
        "os.spawnl os.spawnle os.spawnlp os.spawnlpe os.spawnv os.spawnve os.spawnvp os.spawnvpe "
        "asyncio.create_subprocess_exec asyncio.create_subprocess_shell"
    ),
    parallel="os.fork os.forkpty concurrent.futures.ProcessPoolExecutor",
    network=(
        "asyncio.open_connection asyncio.open_unix_connection asyncio.start_server asyncio.start_unix_server"
    ),
)

DYNAMIC_CALLS = {"builtins.eval", "builtins.exec"}
IMPORT_CALLS = {"builtins.__import__", "importlib.import_module", "importlib.__import__"}

# Calls that take paths, and how many of their first arguments are paths.
PATH_CALLS = {
    **dict.fromkeys(
        _words(
            "builtins.open io.open io.FileIO codecs.open gzip.open bz2.open lzma.open tarfile.open "
            "zipfile.ZipFile shelve.open sqlite3.connect fileinput.input glob.glob glob.iglob "
            "os.open os.remove os.unlink os.rmdir os.removedirs os.mkdir os.makedirs os.chmod os.chown "
            "os.chdir os.listdir os.scandir os.walk os.truncate shutil.rmtree "
            "pandas.read_csv pandas.read_excel pandas.read_json pandas.read_table "
            "numpy.load numpy.loadtxt numpy.genfromtxt numpy.save numpy.savetxt matplotlib.pyplot.savefig"
        ),
        1,
    ),
    **dict.fromkeys(
        _words(
            "os.rename os.replace os.link os.symlink "
            "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move"
        ),
        2,
    ),
}
PATH_KEYWORDS = _words("file filename filepath_or_buffer fname path src dst database top")
PATH_CLASSES = _words("pathlib.Path pathlib.PosixPath pathlib.WindowsPath")
# The methods that reach the file system. Merely making a Path is fine: courses teach `.suffix` and `.parent`
# on made-up ones.
PATH_METHODS = _words(
    "open read_text read_bytes write_text write_bytes unlink rmdir mkdir touch chmod rename replace "
    "iterdir glob rglob walk"
)


def lookup(table: dict[str, str] | set[str], dotted: str) -> str | None:
    """The entry that covers `dotted`: itself, or the package that it is in."""
    dotted = dotted[:200]
    while dotted and dotted not in table:
        dotted = dotted.rpartition(".")[0]
    return dotted or None


def is_rooted(path: str) -> bool:
    """Whether the path is absolute or in a home folder, as Linux, macOS or Windows would write it."""
    first, slash, _ = path.replace("\\", "/").partition("/")
    if slash and (first in ("", "file:") or first[0] == "~" or first[0] == first[-1] == "%"):
        return path != "/dev/null"
    return first in ("~", "$HOME", "${HOME}") or (path[:1].isalpha() and path[1:2] == ":")


def climbs_out(path: str) -> bool:
    """Whether the `..` parts of a relative path lead above its starting folder."""
    depth = 0
    for part in path.replace("\\", "/").split("/"):
        depth += -1 if part == ".." else part not in ("", ".")
        if depth < 0:
            return True
    return False
