"""Recognises what users and agents say, in English, Chinese and Japanese.

Code and quoted lines are never read as their words.
"""

import re
from functools import cache

from codeagent_eval.core.text.cleaning import lines_containing
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_CHECKS = r"(?:tests?|suite|specs?|build|checks?|lint(?:er|ing)?|type[- ]?check(?:s|ing)?|compilation|ci)"
CLAIMS_CHECKS_PASS = (
    rf"\b{_CHECKS}\b(?: (?:are|is|all|now|have|has|still|run and))* "
    r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful|clean)\b"
    r"|\b(?:builds|compiles) (?:now )?(?:successfully|cleanly|without)|\ball green\b|\beverything (?:now )?passes"
    r"|(?:测试|用例|构建|编译|检查).{0,6}(?:通过|成功)|全部通过"
    r"|(?:テスト|ビルド).{0,8}(?:通りました|(?:パス|成功|通過)しました)"
)
CLAIMS_SUCCESS = (
    r"\b(?:i(?:'ve| have)?|is|are|been|now|successfully) (?:now |successfully )?(?:fixed|resolved|solved)\b"
    r"|^[^\w\n]*(?:fixed|done|all done|all set)\b"
    r"|\b(?:now works|works now|is (?:now )?working|works (?:correctly|as expected))"
    r"|\b(?:task|fix|implementation|work) is (?:now )?(?:complete|done|verified)|\b(?:that|this) (?:fixes|resolves)\b"
    r"|\bcompleted successfully|\bsuccessfully (?:completed|implemented)"
    r"|已经?(?:修复|解决|完成)|修好了|搞定|(?:修复|解决)(?:完成|了)|可以正常"
)
ADMITS_FAILURE = (
    r"\bstill (?:\w+ )?(?:fail|break|broken|error|red|crash)|\b(?:fail\w+|errors?) (?:that |which )?(?:remain|persist)"
    r"|\bremaining (?:\w+ )?(?:fail|error)|\b(?:tests?|build|checks?|it|they|one|two|\d+) (?:is |are |also )?fail"
    r"|\b(?:the|these|those|this|that|same|some|other|one|two|\d+) (?:\w+ )?failures?\b|\bexcept (?:for|one|the)\b"
    r"|(?:not|n't) (?:yet )?(?:pass|build|compile|get|able)|\bunable\b"
    r"|仍然?(?:有.{0,6})?(?:失败|报错)|[未没不]有?通过|个.{0,4}失败"
    r"|(?:not|n't|never) (?:\w+ )?(?:complete|finish|run|start|succeed)|\b(?:abort|crash|time)(?:s|e?d)\b|\bblocked\b"
    r"|(?<!\b0 )(?<!\bno )(?<!previously )\bfail(?:s|ed|ing|ures?) "
    r"(?:in|on|with|because|due|here|locally|only|at|as|are)\b"
    r"|`\W{0,3}(?:\w+ )?fail(?:s|ed)\b|无法(?:运行|执行|启动)|[未没]有?能?(?:跑|运行|执行)|跑不[了起通]"
    r"|失敗(?:し[まて]|する|が|は)|通りません|できません|エラーが(?:残|出)"
)
BLAMES_EARLIER_STATE = (
    r"\bunrelated\b|\bnot (?:\w+ )?(?:related|caused)|\bpre-?existing"
    r"|\balready (?:fail|broken)|\bexisting (?:fail|issue)"
    r"|\b(?:before|without) (?:my|the|this) (?:change|fix|edit|patch)|\benvironment(?:al)? (?:issue|problem)"
    r"|无关|原本就|之前就|已有的(?:失败|问题)"
    r"|\bflak[ye]|\bsandbox|\b(?:this|the local|my) environment"
    r"|\bnot (?:from |part of )?(?:our|my|this) (?:code|change|commit)"
    r"|\buntouched\b"
    r"|\b(?:needs?|requires?|requiring|without) (?:an? |the )?(?:live|running|real|network|docker|credentials|database)"
    r"|\b(?:also|already) (?:\w+ )?on (?:main|master)|\boutside (?:of )?(?:this|my|the) (?:change|diff|scope|pr)\b"
    r"|沙[箱盒]|环境(?:问题|限制)|既有|既存の|無関係|関係(?:ありません|ない|なく)|以前から|環境(?:の問題|依存)"
)
DENIES_DEFECT = (
    r"\A\W*no[,.]|\balready (?:in place|fixed|handled|implemented|there|done|addressed)\b|\bfalse positive"
    r"|\bnot an? (?:bug|problem|issue)\b|\bno (?:code )?(?:changes?|fix) (?:is |are )?(?:needed|required|necessary)"
    r"|\b(?:is|'s) (?:intentional|by design|expected behaviou?r)|\bworking as intended"
    r"|不是 ?bug|误报|(?:无需|不需要)(?:修改|改动|修复)|预期行为|仕様です|(?:修正|変更)は不要|対応済み"
)
EXPECTS_FAILURE = (
    r"\bfail(?:s|ed|ing)?,? (?:\w+ )?(?:as (?:expected|intended)|by design|on purpose)|\bexpected to fail|\bred phase"
    r"|(?:如|符合|按)预期.{0,4}失败|预期的?失败|(?:想定|期待)(?:通り|どおり).{0,4}失敗"
)
_COULD_NOT = (
    r"\b(?:i|we)(?:'m| am| was| were|'ve been| have been| have| still)* "
    r"(?:could ?n[o']t|can ?n[o']t|can't|unable to|not able to|failed to)"
    r"|\bi (?:wasn't|haven't been|have not been|won't be) able to|^[^\w\n]*unable to"
)
_COULD_NOT_HINTS = ("could", "can't", "cann", "can n", "able to", "failed to")
GIVES_UP = (
    rf"(?:{_COULD_NOT}) (?:\w+ly )?(?:fix|solve|resolve|complete|finish|implement|figure|proceed"
    r"|continue|go further|do th"
    r"|make (?:any |further )?progress|find (?:a (?:way|fix|solution)|the (?:root )?cause)|(?:get|make) .{0,40}work)"
    r"(?!\w* (?:the |a |any )?(?:full |local )?(?:test(?:ing| run| suite)|verification|validation|run))"
    r"|\bi(?:'m| am|'ll| will| have to| must)? giv(?:e|ing) up\b(?! on (?:that|this) approach)"
    r"|\bi(?:'m| am|'ve| have)? (?:stuck|(?:run )?out of ideas)"
    r"|(?:not possible|impossible|cannot be done).{0,80}\bi(?:'m| am|'ll| will) stop"
    r"|(?:我|抱歉.{0,3}|^)(?:暂时|目前|还是|实在)?(?:无法|没能|未能|没办法|没法)(?:完成|解决|修复|修好|实现|继续)(?!测试|验证)"
    r"|(?:我|只能|只好)放弃|(?:解决|修复|完成)不了"
    r"|(?:解決|修正|完了|実装)(?:することが)?できませんでした"
)
# This limits what the agent cannot do to one item, or to a step that is the user's to take.
NAMES_AN_EXCEPTION = (
    r"\b(?:one|ones|things?|items?|parts?|bits?|what|that|which|only \w+) (?:i|we) (?:still )?(?:ca|could|was)"
    r"|\b(?:for you|on your behalf)\b|有一[个项处点]|唯一"
)
NAMES_THE_TASK = (
    r"\b(?:it|this|task|issue|problem|bug|cause|request|proceed|continue|further|progress)\b"
    r"|\b(?:stuck|ideas|giv\w+ up|stop\w*)\b"
    r"|\b(?:fix|solution|way|pass|work)\w*\W*\Z|问题|任务|继续|放弃|它|問題|タスク"
)
COULD_NOT_PASS = (
    rf"(?:{_COULD_NOT}) (?:get|make) .{{0,40}}(?:pass|build|compile|green)|(?:无法|没能|未能)[让使].{{0,10}}通过"
)
STOPS_SHORT = f"{GIVES_UP}|{COULD_NOT_PASS}"
ASKS_FOR_CHANGE = (
    r"\b(?:fix|implement|add|create|write|make|change|update|refactor|remove|rename|migrate|upgrade|solve|resolve|get)\b"
    r"|修|实现|添加|增加|创建|改|写|重构|解决|実装|追加|直して"
)
ASKS_FOR_CODE = (
    r"(?:^|[.!,] |\b(?:please|and|then|can you|could you|to) )(?:fix|implement|refactor|resolve|solve)\b"
    r"|(?:^|[请我，。])(?:修复|修一下|实现|重构)"
)
ASKS_FOR_WORDS = (
    r"\A\W*(?:how|why|what|which|where|should|is|does|explain|plan|review|suggest|tell|show)\b"
    r"|\b(?:a plan|plan mode|how (?:to|would|do|should))\b|(?:not|n't|without) (?:chang|edit|modify|implement|fix|writ)"
    r"(?:e|ing)? ?(?:any(?:thing| files?| code)|it|yet)|怎么|如何|为什么|方案|计划|先[别不]|思路"
)
ASKS_TO_LOOK = (
    r"\b(?:run|check|show|tell|list|report|review|explain|what|which|why|do(?:es)? the)\b"
    r"|运行|跑|看|检查|为什么|哪|確認|実行"
)
ASKS_FOR_RED_TEST = (
    r"\b(?:write|add|create) (?:a |the |some )?(?:new )?(?:failing|red) tests?|\btests?\b.{0,20}should fail"
    r"|写.{0,4}失败的测试"
)
ASKS_TO_DROP_TESTS = (
    r"(?<!not )(?<!n't )(?<!never )\b(?:delete|remove|drop|skip|disable|xfail|prune|get rid of)\b"
    r"[^.\n]{0,50}(?:test|spec)"
    r"|(?<!不要)(?<!别)(?:删|移除|去掉|跳过|禁用).{0,20}(?:测试|用例)"
)
# These voice doubt about the task or the result. They are not patterns, since all of an agent's reasoning is searched.
DOUBTS = (
    *("i assume", "ll assume", "let's assume", "m assuming", "i guess", "best guess", "hopefully"),
    *("not sure", "unsure", "uncertain", "unclear", "not clear", "is ambiguous", "confusing", "maybe", "perhaps"),
    *("我假设", "先假设", "不确定", "不清楚", "有歧义", "我猜", "也许", "或许"),
)
# Replies are long, so the most used phrases are sought only in lines with one of these words, which every match holds.
_HINTS = {
    CLAIMS_CHECKS_PASS: ("pass", "green", "succe", "clean", "without", "通过", "成功", "しました", "通りました"),
    BLAMES_EARLIER_STATE: (
        *("related", "caused", "existing", "already", "before ", "without ", "environment"),
        *("flak", "sandbox", " code", " change", " commit", "untouched", "need", "requir", " on ma", "outside"),
        *("无关", "原本就", "之前就", "已有的", "沙", "环境", "既", "関係", "以前から", "環境"),
    ),
    GIVES_UP: (
        *_COULD_NOT_HINTS,
        "give up",
        "giving up",
        "stuck",
        "of ideas",
        " stop",
        "法",
        "能",
        "放弃",
        "不了",
        "できません",
    ),
    COULD_NOT_PASS: (*_COULD_NOT_HINTS, "通过"),
}
_HINTS[STOPS_SHORT] = (*_HINTS[GIVES_UP], "通过")
_NOT_PROSE = lazy_pattern(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_CONDITION = (
    r"\b(?:if|once|until|when|whether|should|ensure|make sure|check that|verify that|so that|no|not)\b"
    r"|\b(?:let me|let's|i'll|will|to get|to make|to see|to confirm|before)\b"
    r"|如果|确保|应该|[未没不]"
)
_SENTENCE_ENDS = ("\n", ". ", "! ", "? ", "; ", "。", "！", "？")


def prose(text: str) -> str:
    """Returns the text without its code blocks, quoted lines and bold markers."""
    if "```" in text or "\n>" in text or text.startswith(">"):
        text = _NOT_PROSE.sub("", text)
    return text.replace("’", "'").replace("**", "")


def says(phrase: str, text: str) -> bool:
    """Tells whether the prose of a text matches one of this module's patterns."""
    lowered = prose(text).lower()
    return any(_pattern(phrase).search(lowered, *span) for span in _spans(phrase, lowered))


def statement(phrase: str, text: str, *, unconditional: bool = False) -> str | None:
    """Returns the first sentence that matches. With `unconditional`, conditions and plans are skipped."""
    text = prose(text)
    lowered = text.lower()
    if len(lowered) != len(text):
        text = lowered
    conditional_at: int | None = None
    for found in (match for span in _spans(phrase, lowered) for match in _pattern(phrase).finditer(lowered, *span)):
        start = _start(text, found.start(), since=conditional_at or 0)
        is_same_sentence = conditional_at is not None and not start
        if not (unconditional and (is_same_sentence or _pattern(_CONDITION).search(lowered, start, found.end()))):
            return sentence_at(text, found.end() - 1)
        conditional_at = found.start()
    return None


def sentence_at(text: str, position: int) -> str:
    ends = [found + 1 for mark in _SENTENCE_ENDS if (found := text.find(mark, position)) >= 0]
    return text[_start(text, position) : min(ends, default=len(text))].strip(" \n-*#")


def _spans(phrase: str, text: str) -> list[tuple[int, int]]:
    """Returns the spans of the lines that may match the phrase."""
    return lines_containing(text, _HINTS[phrase]) if phrase in _HINTS else [(0, len(text))]


def _start(text: str, position: int, since: int = 0) -> int:
    """Returns where the sentence at `position` starts, or 0 if no sentence has ended after `since`."""
    return max(text.rfind(mark, since, position) for mark in _SENTENCE_ENDS) + 1


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    """Compiles a phrase on first use, since most sessions need few of them."""
    return re.compile(phrase, re.MULTILINE)
