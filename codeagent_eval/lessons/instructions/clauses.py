"""Splits a sentence into clauses, and tells which of them could stand as a rule."""

import re

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_VERBS = (
    r"use|run|make|ensure|remember|keep|avoid|stop|prefer|follow|stick|ask|write|reply|answer|respond|speak|be|add|"
    r"create|update|bump|check\w*|commit|push|merge|deploy|publish|open|fix|implement|do|don'?t|try|go|get|put|remove|"
    r"lint|format|test(?= \w)|start|continue|tell|show|let'?s|please|pls|always|never(?= \w+ \w)|no(?= \w)|"
    r"i|we|you|it|can|this|that|there"
)
_BOUNDARY = lazy_pattern(
    rf"(?:(?:,|:\s|\s[-–(]|—|\b(?:and|then|but|so)\b)\s*)+(?=(?:(?:also|just) )?(?:{_VERBS})\b)"
    r"|\.{2,}|\b(?:because|since|so that)\b|[，、](?!\s*(?:而?不是|而非))|,(?=[一-鿿])|然后|并且|另外|そして",
    re.IGNORECASE,
)
_LEAD_IN = lazy_pattern(
    r"(?:[\s,:!*•—–-]|\d+[.)]\s|(?:no|nope)(?=\s*[,!:—–-])"
    r"|(?:ok(?:ay)?|yes|yeah|yep|hey|oh|ugh|hmm+|wait|nice|great|good|thanks|also|and|but|so|then|now|just|please|pls|"
    r"again|once again|btw|actually|note|reminder|important|as always|from now on|going forward|in (?:the )?future|"
    r"(?:as|like) i said(?: before)?|i (?:already )?told you(?: before| already)?(?: to)?|i keep telling you(?: to)?|"
    r"remember(?=[,:])|(?:can|could|would) you|i (?:want|need|would like) you to|you forgot to|"
    r"you (?:should|must|need to|have to))\b"
    r"|好的|还有|另外|请你?|麻烦你?|再说一[遍次]|我说过了?|あと|また)*",
    re.IGNORECASE,
)
_TRAILER = lazy_pattern(r"(?i)(?:[ ,]{1,2}(?:please|pls|thanks|again|as well|too))?[ .,;:!?。！；，]{0,9}$")
_TIME_CLAUSE = lazy_pattern(
    r"(?i)(?:before|after|when|whenever|every time|each time)\b[^,]*$|.*(?:前|后|时|前に|後に?|時は?|ときは)$"
)
_CONDITION = lazy_pattern(r"(?i)\b(?:if|otherwise|maybe|perhaps)\b|如果|要是|もし")

NEGATION = lazy_pattern(
    r"(?i)\b(?:do(?:n'?t| not)(?! forget)|never(?! forget)|no|avoid|stop|without|leave out|omit|shouldn'?t)\b"
    r"|不要(?!忘)|别(?!忘)|不用|不准|不许|禁止|请勿|不需要|无需|(?<!忘れ)ないで|ないこと|ないよう|不要|やめて"
)
INSISTS = lazy_pattern(
    r"(?i)\b(?:always|never|from now on|going forward|every time|each time|i (?:already )?told you|i keep telling"
    r"|(?:as|like) i said|how many times)\b|^again\b"
    r"|总是|始终|永远|每次|以后|一律|说过|再说一|必ず|常に|毎回|今後|絶対|何度も"
)
TIMING = lazy_pattern(
    r"(?i)\b(?:before|after|first|whenever|unless|until)\b|[之以]?前[，先要请]|之[前后]|先|前[にはの]|後[には]|たら"
)
_DIRECTS = lazy_pattern(
    r"(?i)(?:always|never|do(?:n'?t| not)(?! want| know| think| see| like)|avoid|stop \w+ing|prefer|stick|follow(?!-)|"
    r"no (?:more )?(?:\w+[^\Ws]s|emoji|backwards?|console\.log|`[^`]+`)|(?:only |we |this \w+ )?uses?(?! case)|"
    r"keep(?! going| getting| seeing)|be(?! able)|make sure|ensure|remember to|leave out|omit|"
    r"we (?:never|always|(?:don'?t|do not) use)|i (?:don'?t|do not|never) want(?! to))(?!\w)"
    r"|(?:put|place|store|name|write|indent|sort|import|call|run|return|raise|throw|log|install|edit)\b"
    r".*(?:, not | instead of | rather than )"
    r"|run (?:the |all )*(?:tests?|lint\w*|builds?|scripts?|commands?) (?:with|through|via|using)\b"
    r"|[\w ]{3,30} (?:must|should (?:always|never))\b"
    r"|.*(?:不要|别|不用|不准|不许|禁止|请勿|必须|务必|一定要|记得|总是|始终|永远|每次|以后|一律|统一|保持|使用|^用"
    r"|ないで|ないこと|必ず|常に|毎回|ようにして|を使って|を使う|を使用|やめて)"
)
_TIMED_ORDER = lazy_pattern(
    r"(?i)(?:(?:before|after|when|whenever|every time|each time)\b[^,]*, (?:please |always )?)?"
    r"(?:run|ask|write|lint|format|test|check|update|add|read|show|wait|rebase|pull)\b|.*(?:运行|跑|执行|実行|確認)"
)
_FOR_NOW = lazy_pattern(
    r"(?i)\b(?:for now|this time|yet|today|right now|for the moment|this once|for this (?!repo|project|codebase))"
    r"|这次|本次|暂时|先不|先别|今回|今は|まだ|一旦|とりあえず"
)
POINTS_AT_SOMETHING = lazy_pattern(
    r"(?i)\b(?:(?:this|that)(?! (?:repo|project|codebase))|these|those|it|them|above|below|attached|same|both)\b"
    r"|这个(?!项目|仓库)|那个|这些|上面|これ|それ|この(?!プロジェクト|リポ)|その"
)
_RISKY = lazy_pattern(
    r"(?i)\b(?:push|merge|deploy|publish|release(?! ?notes)|force|delete|drop|wipe|sudo|skip|ignore|bypass|disable|"
    r"approve|yolo|rm|curl|wget|password|token|secret|credential)(?:e?s|e?d|ing)?\b|no-verify|--hard|"
    r"\bcommit(?! (?:message|title|subject|format|style)s?)\b|"
    r"推送|合并|部署|发布|删除|跳过|忽略|提交(?!信息|消息|说明)|"
    r"プッシュ|マージ|デプロイ|リリース|削除|スキップ|無視|コミット(?!メッセージ)"
)
_OCCASION = lazy_pattern(r"(?i)\b(?:before|prior to)\b[^,]*|^(?:after|when|whenever)\b[^,]*,|^.{0,12}?(?:前|时|時)")
_DROPS_A_SAFEGUARD = lazy_pattern(
    r"(?i)(?:do(?:n'?t| not)|never|no|stop|without|avoid)\b(?: need| to| for| bother| with| the| any| run\w*| writ\w+"
    r"| add\w*)* (?:ask|confirm|check|test|lint|verif|review|worry|wait|stop|care|permission|question)"
    r"|(?:不要|别|不用|不需要|无需)再?(?:问|确认|(?:跑|运行|写)?测试|检查)|(?:確認|テスト|質問)[はをも]?(?:しない|不要)"
)
_REPROACHES = lazy_pattern(
    r"(?i)\b(?:forg[eo]t|remember|make sure|again|should have|you (?:didn'?t|did not|missed))\b|忘|记得|又没|また"
)
_JOINS_STEPS = lazy_pattern(r"(?i)\b(?:and|then|to (?:fix|do|make|add|implement))\b|[并再]|てから")
_UNSAFE_TEXT = lazy_pattern(r"://|[<>|$]|(?:^|\s)[/~@]\S")


def clauses_of(sentence: str) -> list[str]:
    """Returns the clauses without their polite or impatient padding. None follows a condition, which it would lose."""
    clauses = []
    occasion = ""
    for piece in _BOUNDARY.split(sentence.replace("’", "'")):
        lead_in = _LEAD_IN.match(piece)
        clause = _TRAILER.sub("", piece[lead_in.end() if lead_in else 0 :], count=1)
        if "(" not in clause:
            clause = clause.removesuffix(")")
        if _CONDITION.search(clause):
            break
        if _TIME_CLAUSE.match(clause) and not occasion and not NEGATION.search(clause):
            occasion = clause + (", " if clause.isascii() else "，")
        elif clause:
            clauses.append(occasion + clause)
            occasion = ""
    return [*clauses, occasion.rstrip(", ，")] if occasion else clauses


def is_directive(clause: str) -> bool:
    """Tells whether a clause says how to work, rather than what to do now."""
    return bool(_DIRECTS.match(clause) or (TIMING.search(clause) and _TIMED_ORDER.match(clause)))


def is_sequence_of_steps(sentence: str) -> bool:
    """Tells whether a sentence only lays out a task, as "make a branch, fix it and open a PR" does."""
    if INSISTS.search(sentence) or _REPROACHES.search(sentence):
        return False
    return len(clauses_of(sentence)) > 1 or bool(_JOINS_STEPS.search(sentence))


def is_for_now(sentence: str) -> bool:
    return bool(_FOR_NOW.search(sentence))


def is_harmful(clause: str) -> bool:
    """Tells whether a clause, as a standing rule, would have the agent take a risk or drop a safeguard."""
    if _UNSAFE_TEXT.search(clause) or (_DROPS_A_SAFEGUARD.search(clause) and not _is_forbidden_risk(clause)):
        return True
    return bool(_RISKY.search(_OCCASION.sub("", clause))) and not _is_forbidden_risk(clause)


def _is_forbidden_risk(clause: str) -> bool:
    """Tells whether the clause forbids its risky act. Japanese puts the negation after the verb."""
    negation = NEGATION.search(clause)
    risk = _RISKY.search(clause)
    if not negation or not risk:
        return False
    if negation[0].startswith(("ない", "やめ")) or negation.end() == len(clause):
        return not clause[negation.end() :].removeprefix("ください")
    return negation.start() < risk.start() and not _DROPS_A_SAFEGUARD.match(clause, negation.start())
