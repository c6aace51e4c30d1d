import hashlib
import logging
import os
import signal
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from edge_runtime.errors import Lenet5Error, UsageError, needs_extra
from lenet5.commands.common import (
    check_writable,
    configured,
    decimal_comma_option,
    layout_flags,
    reading_options,
    serving_options,
)
from lenet5.config import read_config
from lenet5.documents.pile import pile_of
from lenet5.documents.sheet import Sheet
from lenet5.review.kept_sheet import KeptSheet
from lenet5.review.learning import Learner
from lenet5.review.left_out import NOTES
from lenet5.review.session import ReviewSession
from lenet5.service.database import claim
from lenet5.service.state import state_home

log = logging.getLogger("lenet5")


@click.command()
@click.argument("pictures", nargs=-1, metavar="[PICTURE_OR_FOLDER_OR_PDF]...")
@reading_options
@serving_options("8080")
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep uploads and corrections here. There is a default place for each config.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.csv|FILE.xlsx",
    help="Also keep the sheet in this file.",
)
@decimal_comma_option
def review(pictures: tuple[str, ...], out: Path | None, **options: Any) -> None:
    """Check and correct what was read, in a browser. Pages can also be added there."""
    with needs_extra("review", "Flask, waitress and tomlkit"):
        from lenet5.editing.editor import Editor
        from lenet5.web import serve
        from lenet5.web.apps import review_app
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    flags, (layout, options) = layout_flags(options), configured(options)
    check_writable(out)
    work = (options["work"] or _default_place(options["config"])).resolve()
    if not (work / NOTES).exists() and work.exists() and any(work.iterdir()):
        raise UsageError(f"{work} holds something else than a review. Choose another --work.")
    config = options["config"] or work / "config.toml"
    if not options["config"] and config.exists():
        layout = read_config(config, flags)[0]
    work.mkdir(parents=True, exist_ok=True)
    kept = KeptSheet(out, options["decimal_comma"]) if out else None
    session = ReviewSession(work, pile_of(pictures, [str(work)]), layout, options["engine"], kept)
    with (
        closing(claim(work / "review", "--work")),
        TemporaryDirectory() as scratch,
        suppress(KeyboardInterrupt),
    ):
        if out:
            Sheet(out.suffix, session.reader).content()  # A bad name is better refused now.
        log.info("Keeping uploads and corrections in %s.", work)
        editor = Editor(session, config, flags, Path(scratch))
        (host, port), token = options["serve"], options["token"]
        with closing(Learner(work, editor.replace_model)) as learner:
            serve(review_app(session, editor, learner, token), host, port, token)
            session.run()
    if not session.save_sheet():
        raise Lenet5Error(
            f"{out} is not up to date. The corrections are safe: run this command again, "
            "and let it read the whole pile."
        )


def _default_place(config: Path | None) -> Path:
    """Without a config, each current folder has its own."""
    owner = config.resolve() if config else Path.cwd()
    return state_home() / f"review-{hashlib.sha256(os.fsencode(owner)).hexdigest()[:12]}"
