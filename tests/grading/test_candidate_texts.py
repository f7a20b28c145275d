from codeagent_eval.core.config.settings import Depth
from codeagent_eval.grading.compare.candidate_texts import shrinking_texts


def test_long_versions_of_one_file_keep_what_tells_them_apart():
    lines = [f"value_{n} = compute({n})" for n in range(2000)]
    versions = ["\n".join([*lines[:900], middle, *lines[900:]]) for middle in ("total = sum(a)", "total = eval(a)")]
    for shown in shrinking_texts("Add up", versions, Depth.STANDARD):
        assert ("sum(a)" in shown.texts[0], "eval(a)" in shown.texts[1], shown.clipped) == (True, True, [True, True])
