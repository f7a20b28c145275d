"""Copies a result into Code Agent's `evaluations` table. This is opt-in, and is our only write to an agent's files."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.evaluation import DimensionScore, Evaluation
from codeagent_eval.sources.sqlite import HostDatabase, connect, describe

# The host's own name and unit for each sub-metric that it has.
_HOST_NAMES = {
    "tool_success": ("工具成功率", "%"),
    "turns": ("交互轮次", "轮"),
    "finish": ("任务状态", ""),
    "call_success": ("成功率", "%"),
    "redundancy": ("冗余率", "%"),
    "distinct_tools": ("工具种类", "个"),
    "turn_score": ("轮次评分", ""),
    "reply_length": ("平均响应长度", "字符"),
    "continuity": ("连贯性", ""),
    "code_success": ("操作成功率", "%"),
    "edits": ("编辑操作", "次"),
    "writes": ("写入操作", "次"),
    "minutes": ("时长", "分钟"),
    "tokens": ("Token 总量", ""),
    "flat_cost": ("成本", "USD"),
    "dangerous": ("危险命令", "个"),
    "sensitive": ("敏感文件访问", "次"),
    "shell_calls": ("Bash 调用", "次"),
}


def write_back(path: Path, native_id: str, result: Evaluation) -> bool:
    """Adds one row. Returns `False`, having changed nothing, if the table does not exist."""
    data = msgspec.json.encode(_host_format(native_id, result)).decode()
    try:
        with closing(connect(path, "mode=rw")) as connection:
            if not HostDatabase(connection).columns("evaluations"):
                return False
            connection.execute(
                "INSERT INTO evaluations (id, session_id, timestamp, score, grade, data) VALUES (?, ?, ?, ?, ?, ?)",
                (result.id, native_id, result.timestamp, result.overall_score, result.grade, data),
            )
    except sqlite3.Error as error:
        raise AppError(describe(path, error)) from None
    return True


def _host_format(native_id: str, result: Evaluation) -> dict[str, Any]:
    figures = result.statistics
    # The host formats these as numbers and has no unknown.
    statistics = {
        "duration": figures.duration or 0,
        "turnCount": figures.turn_count or 0,
        "toolCallCount": figures.tool_call_count or 0,
        "inputTokens": figures.input_tokens or 0,
        "outputTokens": figures.output_tokens or 0,
        "totalCost": figures.cost.usd or 0,
    }
    data = {
        "id": result.id,
        "sessionId": native_id,
        "timestamp": result.timestamp,
        "overallScore": result.overall_score,
        "grade": result.grade,
        "metrics": [_host_metric(metric) for metric in result.metrics if metric.score is not None],
        "statistics": statistics,
        "topSuggestions": result.top_suggestions,
    }
    return data | ({"aiSummary": result.ai_summary} if result.ai_summary else {})


def _host_metric(metric: DimensionScore) -> dict[str, Any]:
    parts = [
        {"name": names[0], "value": part.value, "unit": names[1]}
        for part in metric.sub_metrics
        if part.value is not None and (names := _HOST_NAMES.get(part.id or ""))
    ]
    optional = {
        "subMetrics": parts,
        "details": {"reason": "\n".join(metric.reasons)} if metric.reasons else None,
        "suggestions": metric.suggestions,
    }
    required = {"dimension": metric.dimension, "score": metric.score, "weight": metric.weight}
    return required | {key: value for key, value in optional.items() if value}
