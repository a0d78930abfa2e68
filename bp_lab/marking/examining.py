"""From the copies of the hand-ins to what was found in them, on all cores."""

import hashlib
import io
import json
import multiprocessing
import os
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from bp_lab import language
from bp_lab.errors import LabError
from bp_lab.experiments.planning import cores
from bp_lab.experiments.workers import end_with
from bp_lab.language import _
from bp_lab.marking import comparing, excerpts, reading
from bp_lab.marking.collecting import File, cause_of
from bp_lab.marking.handout import Handout, digest_of
from bp_lab.marking.ledger import HandIn, Ledger
from bp_lab.marking.reading import Lab
from bp_lab.marking.rerun import HandoutFails, Rerun
from bp_lab.marking.roster import plain_number
from bp_lab.marking.work import Work

CACHE, PDFS = ".cache", "pdf"
MOST_WORKERS = 6  # each needs about 400 MB

rerun: Rerun  # in a worker


def works_of(ledger: Ledger, handout: Handout, given: Path) -> dict[str, Work]:
    """By digest. Only what is new, or all if the handout has changed, is looked at."""
    cache = ledger.out / CACHE
    cache.mkdir(exist_ok=True)

    def kept(digest: str) -> Path:
        return cache / f"work-{digest_of([handout.digest, digest])}.json"

    works: dict[str, Work] = {}
    for hand_in in ledger.hand_ins:
        with suppress(OSError, ValueError):
            works[hand_in.digest] = Work.from_json(json.loads(kept(hand_in.digest).read_bytes()))
    new = {hand_in.digest: hand_in for hand_in in ledger.hand_ins if hand_in.digest not in works}
    if not new:
        return works

    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for_workers = Rerun(handout, cache, Path(scratch), aside={ledger.out, given})
        pool = ProcessPoolExecutor(
            min(cores(), MOST_WORKERS, len(new)),
            multiprocessing.get_context("spawn"),
            start_worker,
            (for_workers, language.current, os.getpid()),
        )
        try:
            tasks = {
                pool.submit(examined, hand_in, ledger.copy_of(hand_in), ledger.out): digest
                for digest, hand_in in new.items()
            }
            done = as_completed(tasks)
            for task in tqdm(done, _("Recomputing"), len(tasks), leave=False, disable=None):
                works[tasks[task]] = work = task.result()
                if ledger.copy_of(new[tasks[task]]).exists():
                    kept(tasks[task]).write_text(json.dumps(asdict(work)), "utf-8")
        except BrokenExecutor:
            raise LabError("A process of marking has died. Run it again, to go on.") from None
        finally:
            pool.shutdown(cancel_futures=True)
    return works


def start_worker(own: Rerun, tongue: str, parent: int) -> None:
    global rerun
    rerun = own
    language.use(tongue)
    end_with(parent)


def examined(hand_in: HandIn, copy: Path, out: Path) -> Work:
    file = File(partial(io.FileIO, copy), tuple(hand_in.saved))
    work = Work(results=_("no lab, so not recomputed"))
    try:
        if copy.suffix == ".pdf" and not hand_in.fault:
            work.pdf = kept_pdf(file.read(), out)
        if copy.suffix == ".zip":
            with reading.opened_lab(file, rerun.handout.is_exercise) as lab:
                if lab:
                    examine_lab(work, lab, out)
    except Exception as fault:  # whatever is wrong with one hand-in, the others are marked
        work.results = _("cannot be read: {}").format(hand_in.fault or cause_of(fault))
        return work

    if hand_in.fault and work.is_lab:
        work.flags.append(_("cannot be read: {}").format(hand_in.fault))
    elif hand_in.fault:
        work.results = _("cannot be read: {}").format(hand_in.fault)
    return work


def examine_lab(work: Work, lab: Lab, out: Path) -> None:
    handout = rerun.handout
    work.is_lab = True
    work.number = plain_number(str(lab.settings["student_number"]))[:40]
    work.name = " ".join(str(lab.settings["name"]).split())[:80]
    work.seed = lab.settings["seed"] if isinstance(lab.settings["seed"], int) else None
    work.code = reading.own_functions(lab.source, handout.is_exercise)
    work.verdicts = lab.verdicts

    for name in lab.files.keys() & {"report.pdf", "report.docx"}:
        with lab.reading(name):
            content = lab.files[name].read()
            work.reports.append(hashlib.sha256(content).hexdigest())
            if name == "report.pdf":
                work.pdf = kept_pdf(content, out)

    with lab.reading("notebooks"):
        excerpts.add_excerpts(work, lab, handout.questions, out)
    work.results = _("not recomputed")
    with lab.reading("tables"):
        check_results(work, lab)
    work.flags += dict.fromkeys(lab.damage)


def check_results(work: Work, lab: Lab) -> None:
    handout = rerun.handout
    changed = list(comparing.changed_settings(lab, handout))
    if comparing.has_other_form(lab, handout):
        changed.append("template")
    if changed:
        work.flags.append(_("Settings differ from the handout's: {}.").format(", ".join(changed)))
    missing = [name for name in handout.notebooks if name not in lab.notebooks]
    if missing:
        work.flags.append(_("Chapters are missing: {}.").format(", ".join(missing)))

    was_built = any(name.startswith("tables/") for name in lab.files)
    if not was_built and set(lab.verdicts.values()) != {"right"}:
        work.results = _("incomplete: no results")
        return
    try:
        work.differences, tables = comparing.differences(lab, handout, rerun)
    except HandoutFails as fault:
        work.flags.append(_("Not recomputed, since {}").format(fault))
        return
    if work.differences:
        work.results = _("differ")
    else:
        work.results = _("agree") if tables else _("no results")


def kept_pdf(content: bytes, out: Path) -> str:
    name = f"{PDFS}/{hashlib.sha256(content).hexdigest()[:12]}.pdf"
    (out / PDFS).mkdir(exist_ok=True)
    (out / name).write_bytes(content)
    return name
