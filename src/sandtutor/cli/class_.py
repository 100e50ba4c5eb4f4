"""`sandtutor class`: make a class, change who is in it and their links, and back it up."""

import contextlib
import sys
from pathlib import Path

import click

from sandtutor import text
from sandtutor.class_folder import ClassFolder, Invitation, Person, link_files, making
from sandtutor.class_folder.address import ClassAddress
from sandtutor.classroom import class_list
from sandtutor.classroom.class_list import Listed
from sandtutor.cli import settings
from sandtutor.cli.display import paragraph, styled, verdict
from sandtutor.errors import UsageError

_folder_argument = click.argument("path", metavar="DIR", type=settings.PATH)
_ROSTER = "A list of names, a CSV with id and name, or your gradebook's export."
_DELETE = "The server does not need {them}: delete {them} once the links are handed out."


@click.group("class")
def class_() -> None:
    """Make a class, with a secret link for each learner, and manage it.

    `sandtutor serve --class DIR` serves it, and `sandtutor grade EXERCISE DIR` grades it. Every command here
    works while it is being served.
    """


@class_.command()
@_folder_argument
@settings.path_option("--roster", "FILE", _ROSTER, required=True)
@click.option("--url", metavar="URL", required=True, help="Where learners will reach the server.")
def new(path: Path, roster: Path, url: str) -> None:
    """Make a class in the new folder DIR, and its links in DIR/links.csv."""
    address, (learners, notes) = ClassAddress.parse(url), class_list.read(roster)
    teacher = making.new_class(path, address, learners)
    files = {
        path / link_files.LEARNERS: "the learners' links: give each learner their own",
        path / link_files.TEACHER: "your link, which shows everyone's work",
    }
    widest = max(len(str(file)) for file in files)
    _show(
        verdict(f"Made a class of {_counted(learners)}: {_some(learners)}.", good=True),
        *_warnings([*notes, *_about_http(address)]),
        text.printable("\n".join(f"  {file!s:{widest}}  {about}" for file, about in files.items())),
        paragraph(f"Both files hold the secrets. {_DELETE.format(them='them')}"),
        f"  Your link: {teacher.link}",
        f"  Serve it with: {text.printable(text.command('sandtutor', 'serve', '--class', path))}",
    )


@class_.command()
@_folder_argument
@click.argument("name", required=False)
@click.option("--id", "learner_id", metavar="ID", default="", help="Their id in your gradebook.  [NAME]")
@settings.path_option("--roster", "FILE", f"Add everyone on it who is new. {_ROSTER}")
def add(path: Path, name: str | None, learner_id: str, roster: Path | None) -> None:
    """Add one learner, or those of a newer roster who are not in the class yet."""
    if bool(roster) == bool(name or learner_id):
        raise UsageError("Give either a learner's NAME, or --roster FILE.")
    with contextlib.closing(ClassFolder(path)) as folder:
        if roster:
            _add_roster(folder, roster)
            return
        namesakes = [one for one in folder.learners() if text.folded(one.name) == text.folded(name or "")]
        if namesakes and not learner_id:
            raise UsageError(
                f"{_label(namesakes[0])} is in the class already. For another person of that name, add --id "
                "ID. For a new link, use `sandtutor class link`."
            )
        (invitation,) = folder.add([(learner_id, name or "")])
        _show_link(folder, f"Added {_label(invitation.person)}.", invitation)


def _add_roster(folder: ClassFolder, roster: Path) -> None:
    learners, notes = class_list.new_in(class_list.read(roster), folder.learners())
    if not learners:
        _show(verdict("Nobody was added.", good=True), *_warnings(notes))
        return
    file = folder.path / link_files.LEARNERS
    where = f"have been added to {file}" if file.exists() else f"are in {file}, which has no others"
    folder.add(learners, makes_file=True)
    _show(
        verdict(f"Added {_counted(learners)}: {_some(learners)}.", good=True),
        *_warnings(notes),
        paragraph(f"Their links {where}. {_DELETE.format(them='it')}"),
    )


@class_.command()
@_folder_argument
@click.argument("learner", required=False)
@click.option("--teacher", is_flag=True, help="Replace your own link.")
def link(path: Path, learner: str | None, teacher: bool) -> None:
    """Make a new link for LEARNER, an id or a name. The old one stops working, and their work stays."""
    if bool(learner) == teacher:
        raise UsageError("Give either a learner's id or name, or --teacher.")
    with contextlib.closing(ClassFolder(path)) as folder:
        person = class_list.find(learner, folder.learners()) if learner else folder.teacher()
        whose = "You have" if teacher else f"{_label(person)} has"
        _show_link(folder, f"{whose} a new link, and no other works.", folder.replace_link(person))


@class_.command()
@_folder_argument
@click.argument("learner")
def revoke(path: Path, learner: str) -> None:
    """Stop the link of LEARNER, an id or a name, from working."""
    with contextlib.closing(ClassFolder(path)) as folder:
        folder.revoke(person := class_list.find(learner, folder.learners()))
    _show(
        verdict(f"The link of {_label(person)} no longer works.", good=True),
        paragraph("Their work stays, and is still graded. `sandtutor class link` lets them in again."),
    )


@class_.command("list")
@_folder_argument
def list_(path: Path) -> None:
    """List the learners, and whose link is revoked."""
    with contextlib.closing(ClassFolder(path)) as folder:
        learners, url = folder.learners(), folder.address.url
    widest = max((len(one.id) for one in learners if one.id != one.name), default=0)
    lines = [
        f"  {one.id * (one.id != one.name):{widest}}{'  ' * bool(widest)}{one.name}"
        + "  (link revoked)" * (not one.has_link)
        for one in learners
    ]
    _show(f"{url} has {_counted(learners)}.", text.printable("\n".join(lines)))


@class_.command("url")
@_folder_argument
@click.argument("url")
def url_(path: Path, url: str) -> None:
    """Move the class to another URL. Each link keeps its secret, and only its start changes."""
    address = ClassAddress.parse(url)
    with contextlib.closing(ClassFolder(path)) as folder:
        if (old := folder.address) == address:
            _show(verdict(f"The class is at {address.url} already.", good=True))
            return
        folder.move_to(address)
    files = [str(path / name) for name in (link_files.LEARNERS, link_files.TEACHER) if (path / name).exists()]
    _show(
        verdict(f"The class is now at {address.url}.", good=True),
        *_warnings(_about_http(address)),
        paragraph(
            f"Start the server again: until then, it answers to {old.url}. After that, a link that was "
            f"handed out must start with {address.url} instead. The secret after the # stays the same."
            + f" The links in {' and '.join(files)} have been changed."
            * bool(files)
        ),
    )


@class_.command()
@_folder_argument
@click.argument("out", type=settings.PATH)
def backup(path: Path, out: Path) -> None:
    """Copy the class to the new folder OUT, which can be served and graded as it is."""
    with contextlib.closing(ClassFolder(path)) as folder:
        damaged, learners = making.back_up(folder, out), folder.learners()
    note = f"The saved work of {text.some(damaged, '; ')} is damaged, and was copied as it is."
    _show(
        verdict(f"Copied the class of {_counted(learners)} to {out}.", good=not damaged),
        *_warnings([note] * bool(damaged)),
        paragraph("It holds everyone's work, and no link's secret. Today's links work with it."),
    )
    sys.exit(1 if damaged else 0)


def _show_link(folder: ClassFolder, headline: str, invitation: Invitation) -> None:
    file = folder.path / (link_files.TEACHER if invitation.person.is_teacher else link_files.LEARNERS)
    kept = f"It is in {file} too." if file.exists() else "It is not stored, and cannot be shown again."
    _show(verdict(headline, good=True), f"  {invitation.link}", paragraph(kept))


def _about_http(address: ClassAddress) -> list[str]:
    warning = (
        f"{address.url} is plain HTTP, so the secret links would cross the network unencrypted, and `serve` "
        "will refuse it without --allow-http. Before you hand them out, give the class an https URL with "
        "`sandtutor class url`."
    )
    return [warning] * (address.scheme == "http" and not address.is_this_machine)


def _warnings(notes: list[str]) -> list[str]:
    return [styled(paragraph(note, first="! "), "yellow") for note in notes]


def _show(*blocks: str) -> None:
    click.echo("\n\n".join(blocks))


def _label(person: Person) -> str:
    return Listed(person.id, person.name).label


def _some(learners: list[Listed]) -> str:
    return text.some([one.label for one in learners], "; ")


def _counted(learners: list[Listed] | list[Person]) -> str:
    return f"{len(learners):,} learner{'s' * (len(learners) != 1)}"
