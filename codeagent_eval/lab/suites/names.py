"""Lists the names that people give the fields of problems, tests and answers. Case and separators are ignored."""

ID = ("task_id", "id", "problem_id", "question_id", "编号", "题号")
QUESTION = ("prompt", "question", "instruction", "problem", "text", "题目", "问题", "提示词")
INPUT = ("input", "inputs", "test_input", "args", "arguments", "stdin", "输入")
PROMPT = (*QUESTION, "input", "输入")
"""An input is the prompt where there is no other."""
EXPECTED = ("expected_output", "expected", "expected_result", "output", "stdout", "期望输出", "预期输出", "输出")
TEST_NAME = ("test_name", "case_name", "case", "用例名称")
TEST_CASES = ("test_cases", "tests", "cases", "测试用例")
TEST = ("test", "test_code", "测试代码")
ENTRY_POINT = ("entry_point", "function_name", "function", "入口函数", "函数名")
REFERENCE = ("reference_answer", "canonical_solution", "reference", "solution", "answer", "参考答案")
LANGUAGE = ("language", "lang", "语言")
TIMEOUT = ("timeout_ms", "timeout")
MAX_SCORE = ("max_score", "满分")
DIMENSION = ("dimension", "dimension_name", "维度")
IS_STUB = ("is_stub",)
METADATA = ("metadata",)
ASSERTS = ("test_list",)
IMPORTS = ("test_imports",)
SETUP = ("test_setup_code",)
"""MBPP uses these names."""

PROBLEMS = ("problems", "tasks", "questions", "items", "data", *TEST_CASES)

MODEL = ("model", "model_name", "模型")
REPLY = ("completion", "completions", "response", "model_response", "generation", "回答")
COMPLETION = (*REPLY, "solution", "answer", "code", "output", "答案")
"""Suites use the later ones too, so they count only where there is no prompt."""
