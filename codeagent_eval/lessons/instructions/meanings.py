"""Reduces an instruction to a key, so that its different wordings can be grouped.

Common conventions have a key of their own in all three languages. Any other instruction's key is its meaningful words.
"""

import re
from typing import NamedTuple

from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.lessons.instructions import clauses

DO = "do:"
DO_NOT = "not:"
BRANCH = "branch"
UPDATE = "update:"
_MOST_TERMS = 8
_TOOLS = (
    r"(?<![a-z0-9./-])(pnpm|npm|yarn|bunx?|npx|deno|uvx?|pip3?|poetry|pipenv|conda|rg|ripgrep|grep|gh|jj|mise|podman|"
    r"docker|vitest|jest|pytest|unittest|nextest|biome|eslint|prettier|ruff|black|gradlew?|maven|mvn|python3|powershell)"
    r"(?![a-z0-9/-])"
)
_TOOL = lazy_pattern(_TOOLS)
_CHOOSES = lazy_pattern(
    rf"(?:^(?:(?:we|i|this \w+|always|only|remember to|make sure (?:to|you)|don'?t forget to) )*"
    r"(?:uses?|prefer|stick (?:to|with)|(?:we'?re|we are|keep) using)|(?<![不别要])用|(?:定要|须|请)用)"
    rf"\s*`?{_TOOLS}"
    rf"|{_TOOLS}`?(?:\s*を使(?:って|う|用して)|,? (?:not|never|instead of|rather than) `?{_TOOLS})"
)
_LANGUAGES = {
    "chinese": "chinese|mandarin|中文|汉语|中国語",
    "japanese": "japanese|日本語|日语|日文",
    "english": "english|英文|英语|英語",
    **{name: name for name in ("french", "german", "spanish", "portuguese", "korean", "russian", "italian")},
}
_LANGUAGE = "|".join(_LANGUAGES.values())
_REPLY_LANGUAGE = lazy_pattern(
    rf"^(?:always |only )?(?:reply|respond|answer|speak|talk|write back)"
    r"(?: to| with)?(?: me)?(?: only| always)?(?: in)?"
    rf" (?:simplified )?(?:{_LANGUAGE})|^(?:in )?(?:{_LANGUAGE})(?: only)?$"
    rf"|(?:[用说讲]|^)(?:简体)?(?:{_LANGUAGE})(?:来|[跟和]我|进行)?"
    rf"(?:回[答复]|交流|沟通|对话|说|$)|(?:回[答复]|交流).{{0,3}}用(?:{_LANGUAGE})"
    rf"|(?:{_LANGUAGE})で(?:回答|返[答事信]|答え|話|応答|お願い)|(?:回答|返[答事信])は.{{0,3}}(?:{_LANGUAGE})で"
)
_WRITING_LANGUAGE = lazy_pattern(
    rf"(?:^write|\b(?:should|must) be)\b.* in (?:{_LANGUAGE})$|用(?:{_LANGUAGE})写|(?:{_LANGUAGE})で書いて"
)
_CREDIT = lazy_pattern(
    r"co-? ?author|generated with|(?:claude|ai) attribution|mention (?:claude|ai|yourself) in (?:the )?commit"
    r"|共同作者|合著者|署名|共著|共同著者"
)
_REJECTED_CHOICE = lazy_pattern(r"(?:(?<!\bdo) not |\binstead of |\brather than |而不是).*|^.*ではなく")
_REMOVES = lazy_pattern(r"(?i)^(?:remove|drop|leave|take)\b|\bwithout\b|^(?=.*(?:去掉|外して))")
_NEW_BRANCH = lazy_pattern(
    r"\b(?:creat(?:e|ing)|make|use|start|check ?out|work (?:on|in)) (?:an? )?"
    r"(?:new |fresh )?(?:feature|new|fresh|separate) "
    r"branch(?: (?:off(?: of)?|of|from) (?:main|master|develop))?|\bbranch off (?:of )?(?:main|master|develop)\b"
    r"|(?:新建|创建|新开)一?个?新?的?(?:功能)?分支|(?:新しい|作業)ブランチを(?:切って|作って|作成して)"
)
_ONTO_MAIN = lazy_pattern(
    r"\b(?:commit|push|work)\w* (?:directly |straight )?(?:to|on) (?:the )?(?:main|master)\b"
    r"|(?:提交|推送)到 ?(?:main|master|主分支)|(?:main|master) ?(?:ブランチ)?[にへ]直接"
)
_RECORD = r"change ?log|release ?notes|changeset|更新日志|変更履歴"
_UPDATES_RECORD = lazy_pattern(
    rf"\b(?:update|add|generate|create) (?:the |an? )?@?(?:{_RECORD})(?:\.md| entry)?"
    rf"|更新一?下? ?(?:{_RECORD})|(?:{_RECORD})(?:\.md)? ?[をも]更新して"
)
_SYNONYMS = {
    "lint": r"\blint\w*|リント|リンター|代码检查",
    "test": r"\btest(?:s|ing| suite)?\b|测试|テスト",
    "format": r"\bformat\w*|格式化|フォーマット",
    "commit": r"\bcommit\w*|提交|コミット",
    "push": r"\bpush\w*|推送|プッシュ",
    "pr": r"\bpull requests?|\bprs\b|プルリク\w{0,3}",
    "comment": r"注释|コメント",
    "emoji": r"\bemojis\b|表情符号|表情|絵文字",
    "brief": r"\b(?:concise|short(?:er)?|terse|succinct)\b|简洁|简短|簡潔",
    "answer": r"\b(?:repl(?:y|ies)|responses?)\b|回答|回复|返答",
    "assume": r"\b(?:assum\w+|guess\w*)|猜测|假设|推測",
    "compatible": r"\bbackwards?[ -]compat\w*|向后兼容|後方互換性?",
    "ask": r"\b(?:asking|permission|approval|confirm\w*)|问我|询问",
    "message": r"信息|消息|メッセージ",
    "untyped": r"`any`|\bany types?\b|\bas any\b",
    **{name: _LANGUAGES[name] for name in ("english", "chinese", "japanese")},
    "docs": r"\bdocumentation\b|文档|ドキュメント",
}
_SYNONYM = lazy_pattern("|".join(f"(?P<{name}>{words})" for name, words in _SYNONYMS.items()), re.ASCII)
_FILLERS = (
    "a an the any all every each of to in on at for from with by as and or is are be been it its me my i we our us you "
    "your do don t not no never always ever only avoid stop without use uses using make makes sure ensure remember "
    "forget keep prefer run running add adding put write writing include leave out omit need please before after "
    "when whenever time until unless instead rather than this that here there repo repository project codebase code "
    "anything everything something thing things more so much very really just also have has pass passes passing "
    "detail details else under should must want follow automatically yourself again via through"
)
_FILLER_WORDS = frozenset(_FILLERS.split())
_CJK_FILLERS = lazy_pattern(
    "不要|不用|不准|不许|禁止|请勿|必须|务必|一定|记得|总是|始终|永远|每次|以后|一律|统一|保持|使用|之前|之后|运行|执行|一下|添加|任何|代码|"
    "自动|擅自|勝手|"
    "[请别用先前后要再的了在里中把加写跑都吧]|必ず|常に|毎回|今後|絶対|実行|追加|使|入|付|書|[ぁ-ん]"
)
_TERM = lazy_pattern(r"[a-z][a-z0-9_]*(?:[.:/][a-z0-9_]+)*|[一-鿿]+|[ァ-ー]+")
_ENDING = lazy_pattern(r"(?<=\w{3})(?:ing|ed|(?<!s)s)$")
# Forbidding these alone would forbid all work, and demanding them says nothing.
_EMPTY_WORDS = (
    "chang change edit modify touch implement fix file work go going continue start worry problem issue error idea "
    "worri luck know think see understand like want care good right correct careful look mind done try still result "
    "output log warn difference 修改 改 改动 实现 文件 继续 变更 変更 修正 実装 編集"
)
_EMPTY_TERMS = frozenset(_EMPTY_WORDS.split())
_CALLS_A_HELPER = lazy_pattern(r"\b(?:skills?|(?:sub-?)?agents?)\b")


class Meaning(NamedTuple):
    key: str
    words: str
    """This is the part of the clause that gives the instruction."""
    is_chore: bool = False
    """This is true for work that had to be done anyway, so that asking for it wasted nothing."""


def meaning_of(clause: str) -> Meaning | None:
    """Returns what a clause demands, or `None` if it could not be a standing rule."""
    text = clause.lower()
    is_negative = bool(clauses.NEGATION.search(text))
    if not is_negative and len(text) == len(clause) and (routine := _routine(text, clause)):
        return routine
    if _CREDIT.search(text) and (removal := _REMOVES.search(clause)):
        words = clause[removal.start() :]
        return None if clauses.is_harmful(re.sub("(?i)commit|drop", "", words)) else Meaning("no credit", words)
    if clauses.is_harmful(clause):
        return None
    key = _convention(text, is_negative=is_negative) or _own_key(text, is_negative=is_negative)
    return Meaning(key, clause) if key else None


def _routine(text: str, clause: str) -> Meaning | None:
    """Finds a chore that people ask for along with a task. Only its own words are kept, unless the clause is a rule."""
    if found := _NEW_BRANCH.search(text):
        key = BRANCH
    elif found := _UPDATES_RECORD.search(text):
        key = UPDATE + re.findall(_RECORD, found[0])[0].replace(" ", "")
    else:
        return None
    is_whole_rule = clauses.INSISTS.match(text) and not clauses.is_harmful(clause)
    return Meaning(key, clause if is_whole_rule else clause[found.start() : found.end()], is_chore=True)


def _convention(text: str, *, is_negative: bool) -> str | None:
    if is_negative and _CREDIT.search(text):
        return "no credit"
    if is_negative and _ONTO_MAIN.search(text):
        return BRANCH
    if not is_negative and (found := _REPLY_LANGUAGE.search(text)):
        return "language:" + next(name for name, words in _LANGUAGES.items() if re.search(words, found[0]))
    negation = clauses.NEGATION.search(text)
    chosen = _CHOOSES.search(text)
    if chosen and (not negation or negation.start() > chosen.start()):
        return f"use:{chosen[1] or chosen[2]}"
    if negation and clauses.is_directive(text) and len(terms := _terms(text)) == 1 and _TOOL.fullmatch(terms[0]):
        return f"avoid:{terms[0]}"
    return None


def _own_key(text: str, *, is_negative: bool) -> str | None:
    if not (clauses.is_directive(text) or _WRITING_LANGUAGE.search(text)) or clauses.POINTS_AT_SOMETHING.search(text):
        return None
    if _CALLS_A_HELPER.search(text) and not (is_negative or clauses.INSISTS.search(text)):
        return None
    terms = [term for term in _terms(_REJECTED_CHOICE.sub("", text)) if term not in _EMPTY_TERMS]
    if is_negative:  # "Don't push" and "don't push without asking" are the same wish.
        terms = [term for term in terms if term != "ask"]
    if not terms or len(terms) > _MOST_TERMS:
        return None
    return (DO_NOT if is_negative else DO) + " ".join(terms)


def _terms(text: str) -> list[str]:
    """Returns the meaningful words, sorted. Chinese has no spaces, so pairs of its characters stand for words."""
    text = _CJK_FILLERS.sub(" ", _SYNONYM.sub(lambda found: f" {found.lastgroup} ", text))
    terms = set()
    for word in _TERM.findall(text):
        if "一" <= word[0] <= "鿿":
            terms |= {word[at : at + 2] for at in range(max(1, len(word) - 1))}
        elif word not in _FILLER_WORDS and len(word) > 1:
            terms.add(_ENDING.sub("", word))
    return sorted(terms)
