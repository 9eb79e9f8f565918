"""The commands that look after the lake: verify, releases, rollback, clean, backup and restore."""

from typing import Annotated

import typer

import fonds
from fonds.cli.options import Format, Lake, Output, Scheduler
from fonds.cli.output import printable, show, tell
from fonds.cli.working import working

commands = typer.Typer()


@commands.command()
def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild what is damaged from the originals.")] = False,
    backup: Annotated[str | None, typer.Option(help="With --repair, a backup to take whole copies from.")] = None,
    lake: Lake = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
) -> None:
    """Check every file's checksum, and that tables and indices agree. Exits with 1 if a fault remains."""
    archive = fonds.open(lake, scheduler=scheduler)
    with working() as progress:
        faults = archive.verify(repair=repair, backup=backup, progress=progress)
    if len(faults) or format is not Format.table:
        show(faults, format)
    if left := faults["repaired"].to_pylist().count(False):
        advice = "They need a backup: --repair --backup PLACE." if repair else "Run fonds verify --repair."
        tell(f"Faults that remain: {left:,}. {advice}")
        raise typer.Exit(1)
    if format is Format.table:
        print(printable(f"Release {archive.release} of {archive.url} is whole."))


@commands.command()
def releases(lake: Lake = None, format: Output = Format.table) -> None:
    """List the releases that are kept, newest first."""
    show(fonds.open(lake).releases(), format)


@commands.command()
def rollback(
    release: Annotated[int, typer.Argument(help="A number from fonds releases.")],
    lake: Lake = None,
    scheduler: Scheduler = None,
) -> None:
    """Go back to an earlier release. Feedback is kept, and what was removed or withheld since stays so."""
    with working() as progress:
        number = fonds.open(lake, scheduler=scheduler).rollback(release, progress=progress)
    print(f"Release {number} is current, with the contents of release {release}.")


@commands.command()
def clean(
    keep_releases: Annotated[int | None, typer.Option(min=1, help="Default: the setting, or 10.")] = None,
    keep_days: Annotated[float | None, typer.Option(min=0, help="Default: the setting, or 7.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how much would go.")] = False,
    lake: Lake = None,
) -> None:
    """Drop old releases, and delete the files that no kept release and no reader needs."""
    cleaned = fonds.open(lake, keep_releases=keep_releases, keep_days=keep_days).clean(dry_run=dry_run)
    print(f"{'Would delete' if dry_run else 'Deleted'} {cleaned}.")


@commands.command()
def backup(to: Annotated[str, typer.Argument(help="A folder or an s3:// URL.")], lake: Lake = None) -> None:
    """Copy the current release, with feedback and the other live tables. Later backups copy only what is new."""
    with working() as progress:
        copied = fonds.open(lake).backup(to, progress=progress)
    print(f"Backed up {copied}.")


@commands.command()
def restore(backup: Annotated[str, typer.Argument(help="Where fonds backup wrote to.")], lake: Lake = None) -> None:
    """Fill an empty lake from a backup."""
    with working() as progress:
        copied = fonds.open(lake).restore(backup, progress=progress)
    print(f"Restored {copied}.")
