import pytest
from classes import LONG

from bp_lab.marking import likeness
from bp_lab.marking.entries import Entry
from bp_lab.marking.handout import Question
from bp_lab.marking.ledger import Row
from bp_lab.marking.work import Answer, Work
from bp_lab.project import authorship

QUESTION = Question("q", LONG[::-1], about=[])
LOOPS = """def backward(W, A, delta, slope):
    dW, db = [np.zeros(w.shape) for w in W], [np.zeros(w.shape[1]) for w in W]
    for n in range(len(delta)):
        d = delta[n]
        layer = len(W) - 1
        while layer >= 0:
            dW[layer] += np.outer(A[layer][n], d) / len(delta)
            db[layer] += d / len(delta)
            d = np.dot(W[layer], d) * slope(A[layer][n])
            layer -= 1
    return dW, db"""


def with_answer(text):
    return Entry(Row(name="Ann"), work=Work(answers={"q": Answer(f"<p>{text}</p>", text, [])}))


def with_code(code):
    return Entry(Row(name="Ann"), work=Work(code=code))


def test_code_is_alike_whatever_its_names_and_short_functions_never_count():
    solution = authorship.supplied()["solution"]
    renamed = LOOPS.replace("layer", "k").replace("for n in", "# mine\n    for n in")
    same = with_code(solution)
    pair = [with_code(solution | {"backward": code}) for code in (LOOPS, renamed)]
    short = [with_code({"update": solution["update"]}) for _twice in range(2)]

    groups = [list(group.members) for group in likeness.in_code([same, *pair, *short])]
    assert len(groups) == 2 and groups[1] == pair
    assert "the supplied solution" in same.flags[0] and not short[0].flags


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        (LONG, True),
        ("Too small is slow, and too large jumps about.", False),
        ("学习率太小收敛慢，学习率太大会来回震荡，不收敛。", False),
        (
            "我把学习率调到很小的时候，曲线像冰川一样慢慢往下挪，从来不抖；调得很大时，权值一下被甩到山谷对面，所有单元都饱和，再也动不了。",
            True,
        ),
        (QUESTION.text, False),
    ],
)
def test_only_long_answers_in_the_students_own_words_are_flagged(text, flagged):
    namesakes = [with_answer(text), with_answer(text)]
    assert bool(list(likeness.in_answers(namesakes, [QUESTION]))) == flagged


def test_those_who_share_a_text_are_one_group_with_the_passage_marked():
    trio = [with_answer(f"{start}. {LONG}") for start in ("Well", "So", "Hm")]
    (group,) = likeness.in_answers([*trio, with_answer("No idea.")], [QUESTION])
    assert list(group.members) == trio
    assert group.members[trio[0]] == f"<p>Well. <mark>{LONG[:-1]}</mark>.</p>"
