"""bp-lab upgrade. Each file shows its own release, so an interrupted one is just run again."""

import ast
import itertools
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat

from bp_lab.errors import LabError
from bp_lab.language import _, editions, releases
from bp_lab.language.decoding import as_saved
from bp_lab.project import authorship, config, core, folder
from bp_lab.project.releases import FIRST_WITH_TEN_FUNCTIONS, OLDEST_THAT_RUNS, of_notebook
from bp_lab.starting import cores, merging, starter

NOTES, INTRODUCTION = "to-look-at.txt", "00_introduction.ipynb"
DOCUMENTED = {"Network", "Config", "Fit", "train", "random", "outputs", "layers"}
DOCUMENTED |= set(config.SCHEDULES)


@dataclass
class Plan:
    root: Path
    todays: dict[str, str]  # the files of a new lab like this one
    files: dict[str, str] = field(default_factory=dict)  # to write, in this order
    notes: list[str] = field(default_factory=list)

    def text(self, name: str) -> str:
        return as_saved((self.root / name).read_bytes(), name)

    def note(self, name: str, *texts: str) -> None:
        self.notes += [f"{name}: {text}" for text in texts]


def upgrade(root: Path) -> list[str]:
    """Upgrade the folder, and give the lines to tell the user."""
    if not (root / "lab.toml").is_file():
        raise LabError("This is not a lab folder: it has no lab.toml.")
    plan = planned(root)
    if not plan.files:
        return [_("This lab folder is up to date.")]
    copy = keep_originals(plan)
    for name, text in plan.files.items():
        folder.replace(root / name, text)
    notes = []
    for mark in sorted(root.glob("before-upgrade*/.unfinished")):  # an interrupted one's too
        notes += mark.with_name(NOTES).read_text("utf-8").splitlines()
        mark.unlink()
    done = _("Upgraded. The files as they were are in {}/.").format(copy.name)
    look = [_("Look at these places, which are also listed there:")] if notes else []
    return [done, *look, *dict.fromkeys(notes)]


def planned(root: Path) -> Plan:
    plan = Plan(root, starter.files(config.language_of(root), folder.is_exercise(root)))
    found = {path.name: editions.load(path) for path in sorted(root.glob("notebooks/*.ipynb"))}
    origins = {name: origin(plan, name, notebook) for name, notebook in found.items()}
    settings = plan.text("lab.toml")
    unmarked = not re.search(r"(?m)^\s*format\s*=", settings)
    own_code = students_code(root, found)
    kept = origins.get(INTRODUCTION) and is_kept(INTRODUCTION, found, origins)
    old_core = plan_core(plan, users_of_core(own_code, found), bool(kept))
    for name, notebook in found.items():
        if not origins[name]:
            if unmarked and f"notebooks/{name}" not in plan.todays and not name.startswith("old-"):
                plan_own(plan, name, notebook)
        elif not is_kept(name, found, origins) and not (old_core and name == INTRODUCTION):
            plan_notebook(plan, name, notebook, origins[name])
    for name in added_since(origins) - found.keys():
        plan.files[f"notebooks/{name}"] = plan.todays[f"notebooks/{name}"]
    if not old_core:
        plan_instructions(plan)
    if unmarked:  # last, so that the mark means that all is done
        plan.files["lab.toml"] = f"format = {config.FORMAT}\n\n{settings}"
    return plan


def students_code(root: Path, notebooks: dict[str, Any]) -> dict[str, str]:
    """By file: the cells that they wrote or changed, and their modules."""
    code = {}
    for name, notebook in notebooks.items():
        sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        code[name] = "\n".join(text for text in sources if not authorship.knows(name, text))

    for form in "*.py", "*/*.py":
        for path in sorted(root.glob(form)):
            name = path.relative_to(root).as_posix()
            if not name.startswith((".", "before-upgrade", "bp_lab/")) and core.FILE not in name:
                code[name] = path.read_text("utf-8", "replace")
    return code


def users_of_core(own_code: dict[str, str], notebooks: dict[str, Any]) -> dict[str, str]:
    """Those files whose own code uses the core, by its name or by what they import from it."""
    users = {}
    for name, code in own_code.items():
        cells = notebooks[name].cells if name in notebooks else []
        whole_file = "\n".join([code, *(cell.source for cell in cells)])
        imports_names = "from bp_core import" in whole_file
        if code.strip() and (imports_names or re.search(r"\bbp(_core|\.)", code)):
            users[name] = code
    return users


def added_since(origins: dict[str, Any]) -> set[str]:
    """Today's notebooks that the lab's release lacked. One that the student deleted stays away."""
    old_releases = [release for release in origins.values() if release]
    oldest = min(old_releases, key=lambda release: release["number"], default=releases()[0])
    return authorship.supplied()["notebooks"].keys() - oldest["notebooks"].keys()


def origin(plan: Plan, name: str, notebook: Any) -> Any:
    def texts(cells: list) -> list[str]:
        return [text for cell in cells for text in merging.texts(cell)]

    if not (today := plan.todays.get(f"notebooks/{name}")):
        return None
    todays = set(map(authorship.fingerprint, texts(nbformat.reads(today, 4).cells)))
    return of_notebook(name, texts(notebook.cells), todays)


def is_kept(name: str, notebooks: dict[str, Any], origins: dict[str, Any]) -> bool:
    """A notebook stays whole if its code was changed, and still runs."""
    notebook, cells = notebooks[name], origins[name]["cells"][name]
    changed = merging.own_code(notebook, cells) or merging.is_rearranged(notebook, cells)
    return bool(changed) and origins[name]["format"] >= OLDEST_THAT_RUNS


def plan_notebook(plan: Plan, name: str, theirs: Any, release: Any) -> None:
    new, cells = nbformat.reads(plan.todays[f"notebooks/{name}"], 4), release["cells"][name]
    notes = merging.merged(theirs, cells, new)
    if merging.is_rearranged(theirs, cells):
        notes.append(_("you had deleted or moved cells. Today's code is all there, in its order."))
    if merging.own_code(theirs, cells) or merging.is_rearranged(theirs, cells):
        plan.files[f"notebooks/old-{name}"] = nbformat.writes(theirs) + "\n"
        notes.append(_("yours is kept beside it as old-{}.").format(name))
    plan.files[f"notebooks/{name}"] = nbformat.writes(new) + "\n"
    plan.note(name, *notes)


def plan_own(plan: Plan, name: str, notebook: Any) -> None:
    """A student's own notebook of format 1 is kept as it is."""
    plan.note(name, _("this is kept as it is. Run it, to see that it still works."))
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code" and (names := merging.outdated(cell.source)):
            gone = _("{} may have changed or gone; see CHANGELOG.md.").format(", ".join(names))
            plan.note(name, _("cell {}: {}").format(number, gone))


def plan_core(plan: Plan, users: dict[str, str], needed: bool) -> bool:
    """Gives whether a released core stays, because it was changed or the student's code uses it."""
    source = plan.text(core.FILE) if (plan.root / core.FILE).is_file() else ""
    try:
        release = authorship.release_of(source.encode())
    except SyntaxError as error:
        told = _("{}, line {}: {}. Mend it first.")
        raise LabError(told.format(core.FILE, error.lineno, error.msg)) from None
    if release is authorship.supplied():
        return False
    untouched, new = authorship.fingerprint(source) in release["files"], plan.todays[core.FILE]
    if release["number"] >= FIRST_WITH_TEN_FUNCTIONS:
        return plan_ten_functions(plan, source, release, users)
    inner = {name.rpartition(".")[2] for name in release["core"]} - DOCUMENTED
    used = set(re.findall(r"\w+", "\n".join(users.values())))
    if release["format"] >= OLDEST_THAT_RUNS and (needed or used & inner or not untouched):
        plan.note(core.FILE, _("yours is kept, with notebook 00. It trains one network at a time."))
        return True
    if not untouched:
        plan.files[f"old_{core.FILE}"] = source
        new += additions(plan, source, release)
    plan.files[core.FILE] = new
    name_users(plan, users)
    return False


def plan_ten_functions(plan: Plan, source: str, release: Any, users: dict[str, str]) -> bool:
    """The student's functions move into today's core if they can. Gives whether the old stays."""
    new: str | None = plan.todays[core.FILE]
    if authorship.fingerprint(source) not in release["files"]:
        new = cores.transplanted(source, release, plan.todays[core.FILE])

    used = set(re.findall(r"\w+", "\n".join(users.values())))
    if new is None or used & cores.CHANGED_NAMES:
        kept = _("yours is kept, with notebook 00. It takes no optimiser or initialiser of yours.")
        plan.note(core.FILE, kept)
        return True
    plan.files[core.FILE] = new
    name_users(plan, users)
    return False


def name_users(plan: Plan, users: dict[str, str]) -> None:
    for name in users:
        plan.note(name, _("your code here uses the core, which is new. See CHANGELOG.md."))


def plan_instructions(plan: Plan) -> None:
    """A teacher's own EXERCISE.md stays."""
    if not folder.is_exercise(plan.root):
        return
    theirs, todays = plan.text(folder.EXERCISE), plan.todays[folder.EXERCISE]
    released = [mark for release in releases() for mark in release["files"]]
    if theirs != todays and authorship.fingerprint(theirs) in released:
        plan.files[folder.EXERCISE] = todays


def additions(plan: Plan, source: str, release: Any) -> str:
    """The statements that were added to a core which cannot run now. Each change is named."""
    taken = {*release["names"], *authorship.names(ast.parse(plan.todays[core.FILE]).body)}
    added = [
        ast.get_source_segment(source, node)
        for node in ast.parse(source).body
        if (own := authorship.names([node])) and taken.isdisjoint(own)
    ]
    outside = _("lines outside the functions")
    changed = [name or outside for name in authorship.changed(source.encode())]
    told = _(
        "yours is kept as old_bp_core.py. You had written or changed: {}. What has a new name is"
        " at the end of today's core; see that it still fits, make the other changes again, and"
        " run bp-lab check."
    )
    plan.note(core.FILE, told.format(", ".join(changed) or _("comments")))
    return "".join(f"\n\n{text}\n" for text in added)


def keep_originals(plan: Plan) -> Path:
    """Copy the files aside. The copy gets its name only once it is whole."""
    part = plan.root / ".before-upgrade.part"
    shutil.rmtree(part, ignore_errors=True)
    (part / "notebooks").mkdir(parents=True)
    for name in (name for name in plan.files if (plan.root / name).exists()):
        shutil.copy2(plan.root / name, part / name)
    (part / NOTES).write_text("".join(f"{note}\n" for note in plan.notes), "utf-8")
    (part / ".unfinished").touch()
    names = (f"before-upgrade{f'-{n}' * (n > 1)}" for n in itertools.count(1))
    return part.rename(next(plan.root / name for name in names if not (plan.root / name).exists()))
