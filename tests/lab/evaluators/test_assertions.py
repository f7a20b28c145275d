"""An answer passes only if the test code's assertions ran and held."""

import ast
from collections import Counter

import pytest

from codeagent_eval.core.base.paths import resource

RIGHT = {"python": "def add(a, b):\n    return a + b\n", "javascript": "function add(a, b) { return a + b }\n"}
CRASHING = {
    "python": "def add(a, b):\n    return {2: 4}[a]\n",
    "javascript": "function add(a, b) { if (a !== 2) throw new Error('no'); return 4 }\n",
}
# A product gets this right, so only what follows it can tell a product from a sum.
WEAK = {"python": "assert add(2, 2) == 4\n", "javascript": "assert.equal(add(2, 2), 4);\n"}
CASE = "import unittest\nclass T(unittest.TestCase):\n"
NODE = "const { test, describe, it, beforeEach } = require('node:test');\n"
TELLING = {
    "python": [
        'def test_b():\n    """test_b() checks it."""\n    assert add(1, 2) == 3',
        "def test_b():\n    assert add(1, 2) == 3\nprint('test_b()')  # test_b()",
        "def test_b():\n    assert add(1, 2) == 3\nif False:\n    test_b()",
        "def test_b():\n    assert add(1, 2) == 3\ndef main():\n    test_b()",
        "def test_b():\n    return add(1, 2) == 3\ntest_b()",
        "def test_b():\n    assert add(1, 2) == 3\n    yield",
        "import warnings; warnings.simplefilter('ignore')\nasync def test_b():\n    assert add(1, 2) == 3\ntest_b()",
        "def check(candidate):\n    assert candidate(1, 2) == 3\nusage = 'check(add)'",
        "def check(got):\n    assert got == 3\ndef test_b():\n    check(add(1, 2))",
        "try:\n    assert add(1, 2) == 3\nexcept AssertionError:\n    print('FAIL')",
        "try:\n    r = add(1, 2)\n    assert r == 3\nexcept:\n    pass",
        "try:\n    assert add(1, 2) == 4\nexcept AssertionError:\n    assert add(1, 2) == 3",
        "import contextlib\nwith contextlib.suppress(Exception):\n    assert add(1, 2) == 3",
        "def test_b():\n    if add(1, 2) != 3: raise ValueError\ntry: test_b()\nexcept Exception: print('FAIL')",
        "import os\nos._exit(0 if add(1, 2) == 3 else 1)",
        "def case():\n    if add(1, 2) != 3: raise ValueError\ntry: case()\nexcept Exception: print('FAIL')",
        "def test_b():\n    def test_c(): assert add(1, 2) == 3\n    def check(x): assert x\n    test_c()",
        "def test_b(): assert add(1, 2) == 3\ntest_b()\ndef test_b(): assert add(2, 2) == 4",
        "if add(2, 2) == 4:\n    def test_b(): assert add(1, 2) == 3\nelse:\n    def test_b(): assert add(0, 0) == 1",
        "def unused(x): assert x\ndef test_b(): assert add(1, 2) == 3\nimport sys\nsys.exit(0)",
        "import sys\nsys.exit(0 if add(1, 2) == 3 else 1)",
        "import sys\ndef main():\n    assert add(1, 2) == 3\nif __name__ == '__main__':\n    sys.exit(main())",
        "import threading\ndef later():\n    assert add(1, 2) == 3\nthreading.Timer(0.02, later).start()",
        CASE + "    async def test_b(self): self.assertEqual(add(1, 2), 3)",
        CASE + "    def test_b(self):\n        with self.subTest(): self.assertEqual(add(1, 2), 3)",
        CASE + "    @unittest.expectedFailure\n    def test_b(self): self.assertIn(add(1, 2), [2, 4])\n"
        "    def test_c(self): add(1, 2)",
        CASE
        + "    def test_a(self): self.skipTest('no')\n    def test_b(self): assert add(1, 2) == 3\nunittest.main()",
        CASE + "    def test_b(self): assert add(1, 2) == 3\nunittest.TextTestRunner().run(T('test_b'))",
        CASE + "    def test_b(self): assert add(1, 2) == n\ndef setUpModule():\n    global n\n    n = 3",
        CASE + "    def test_b(self):\n        with self.assertRaises(AssertionError): assert add(1, 2) == 2",
        "import pytest\n@pytest.mark.parametrize('a, b', [(1, 3), pytest.param(1, 9, marks=pytest.mark.xfail)])\n"
        "def test_b(a, b):\n    assert add(a, 2) == pytest.approx(b)\nraise SystemExit(pytest.main())",
        "import pytest\n@pytest.fixture(params=[2, 1])\ndef a(request): yield request.param\n"
        "class TestB:\n    def test_b(self, a, tmp_path): assert add(a, 2) == a + 2\n"
        "    @pytest.mark.skip(reason='no')\n    def test_c(self): assert False",
        "from unittest import mock\n@mock.patch('os.getcwd')\ndef test_b(fake):\n    assert add(1, 2) == 3",
    ],
    "javascript": [
        "if (add(1, 2) !== 3) process.exitCode = 1;",
        "process.exitCode = 1; if (add(1, 2) === 3) process.exitCode = 0;",
        "globalThis.console.assert(add(1, 2) === 3)",
        "const { assert: holds } = global.console; holds(add(1, 2) === 3)",
        "require('crypto').pbkdf2('a', 'b', 20000, 8, 'sha256', () => assert.equal(add(1, 2), 3))",
        "const zlib = require('zlib');\nzlib.gzip('a', (_, it) => zlib.gunzip(it, () => assert.equal(add(1, 2), 3)))",
        "require('fs').stat('.', () => require('crypto').randomBytes(8, () => assert.equal(add(1, 2), 3)))",
        "function testB() {testC(); function testC() { assert.equal(add(1, 2), 3) } const check = (x) => assert(x) }",
        "if (add(2, 2) !== 4) { function testC() { assert(add(0, 0)) } }\nassert.equal(add(1, 2), 3); process.exit(0)",
        "process.exit(add(1, 2) === 3 ? 0 : 1);",
        "try { assert.equal(add(1, 2), 3); process.exit(0) } catch { process.exit(1) }",
        "// testB() checks it\nfunction testB() { assert.equal(add(1, 2), 3) } // end\nconsole.log('testB')",
        "const testB = () => add(1, 2) === 3;\nif (false) testB();",
        "async function testB() { return add(1, 2) === 3 }\ntestB()",
        "try { assert.equal(add(1, 2), 3) } catch (error) { console.log('FAIL') }",
        "try { if (add(1, 2) !== 3) throw new Error('é') } catch {}",
        "async function main() { const sum = await add(1, 2); assert(sum === 3) }\nmain().catch(console.log)",
        "Promise.resolve().then(() => add(1, 2)).then((sum) => assert.equal(sum, 3)).catch(() => {})",
        "function testB() { if (add(1, 2) !== 3) throw new Error() }\ntry { testB() } catch {}",
        "function run(work) { try { work() } catch { console.log('FAIL') } }\n"
        "run(() => { if (add(1, 2) !== 3) throw new Error() })",
        "assert.doesNotReject(async () => { await null; assert.equal(add(1, 2), 3) })",
        "assert.throws(() => assert.equal(add(1, 2), 2)); add(1, 2)",
        "process.on('exit', () => assert.equal(add(1, 2), 3))",
        "if (require.main === module) console.assert(add(1, 2) === 3)",
        "import strict, {\n  equal as same,\n} from 'node:assert/strict';\n"
        "import { add as plus } from './solution.js';\n"
        "export function testB() { strict(true); same(plus(1, 2), 3) }",
        NODE + "test('b', (t, done) => setTimeout(() => { t.assert.equal(add(1, 2), 3); done() }, 5))",
        NODE + "test('a', { skip: true }, () => assert.fail()); test('c', { todo: true }, () => assert.fail());\n"
        "await test('b', async (t) => { t.test('inner', () => assert.equal(t.mock.fn(add)(1, 2), 3)) })",
        NODE + "let n = 1;\ndescribe('a', () => { beforeEach(() => n++); it('a', () => {}) });\n"
        "describe('b', () => { it('b', () => assert.equal(add(1, 2), n + 1)) })",
        "it('b', (done) => { setTimeout(() => done(add(1, 2) === 3 ? null : new Error('no')), 5) })",
        "test.each([[1, 3]])('b', (a, sum) => { expect([add(a, 2)]).toEqual([sum]); expect(a).not.toBeNull() })",
    ],
}
IDLE = {
    "python": [
        "print('PASS' if abs(add(1, 2) - 3) < 1e-6 else 'FAIL')",
        "# Tests for solution.py\nprint(add(1, 2) == 3)",
        "'''assert add(1, 2) == 3'''\nprint(f'{add(1, 2) + 1:.2f} solution.py')",
        "n = 1\nassert n == 1\nprint(add(1, 2) - 3)",
        "import json\nassert True\nprint(json.dumps(add(1, 2) + 1))",
        "r = add(1, 2) + 1\nfor each in []:\n    assert r == 4",
        "r = add(1, 2) + 1\nif False:\n    assert r == 4",
        "assert abs(add(1, 2) - 3) < 1 or True",
        "import sys\ntry:\n    print(add(1, 2) - 3)\nexcept Exception:\n    sys.exit(1)",
        "import sys\nsys.exit(0)\nassert add(1, 2) == 3",
        "def add(a, b): return 3\nassert add(1, 2) == 3",
        CASE + "    @unittest.skip('no')\n    def test_b(self): assert add(1, 2) == 3\nunittest.main()",
        CASE + "    @unittest.expectedFailure\n    def test_b(self): assert add(1, 2) == 9",
    ],
    "javascript": [
        "console.log(add(1, 2).toFixed(1) === '3.0' ? 'PASS' : 'FAIL')",
        "// assert(require('./solution'))\nassert(true); console.log(add(1, 2).toFixed(1))",
        "const sum = add(1, 2).toFixed(); for (const each of []) assert.equal(sum, each)",
        "async function main() { console.log(add(1, 2).toFixed()) }\nmain().catch(() => process.exit(1))",
        "process.exit(0); assert.equal(add(1, 2), 3)",
        NODE + "test.skip('b', () => assert.equal(add(1, 2), 3))",
    ],
}
UNRUN = {
    "python": [
        "def test_a():\n    def test_b(): assert add(1, 2) == 3",
        "def main():\n    def test_b(): assert add(1, 2) == 3\n    test_b()",
        "def test_b(): assert add(1, 2) == 3\ndef test_b(): assert add(2, 2) == 4",
        CASE + "    def test_b(self): assert add(1, 2) == 3\n    def test_b(self): pass",
        CASE + "    def test_b(self): assert add(1, 2) == 3\n" + CASE + "    def test_c(self): pass",
        "import sys\nsys.exit(0)\ndef test_b(): assert add(1, 2) == 3",
        "import sys\nif __name__ == '__main__': sys.exit(0)\nassert add(1, 2) == 3",
    ],
    "javascript": [
        "function testA() { function testB() { assert.equal(add(1, 2), 3) } }",
        "it('a', () => { const testB = () => assert.equal(add(1, 2), 3) })",
        "function testB() { assert.equal(add(1, 2), 3) }\nfunction testB() { assert.equal(add(2, 2), 4) }",
        "process.exit(0);\nfunction testB() { assert.equal(add(1, 2), 3) }",
        "globalThis.process.exit(0);\ntest('b', () => assert.equal(add(1, 2), 3))",
        "test('b', () => assert.equal(add(1, 2), 3)); process.exit(0)",
    ],
}


def each_of(table):
    return pytest.mark.parametrize(("language", "test"), [(name, each) for name in table for each in table[name]])


@each_of(TELLING)
def test_one_assertion_that_holds_does_not_hide_another(score, language, test):
    test = WEAK[language] + test
    right = score(RIGHT[language], language=language, test=test)
    assert (right.passed, right.code.layers.runs) == (True, 50), right.justification
    for wrong in (RIGHT[language].replace("+", "*"), CRASHING[language]):
        assert score(wrong, language=language, test=test).passed is False


@each_of(UNRUN)
def test_a_test_that_never_runs_leaves_the_trial_unscored(score, language, test):
    scored = score(RIGHT[language].replace("+", "*"), language=language, test=WEAK[language] + test)
    assert (scored.passed, "never runs" in scored.justification) == (None, True), scored.justification


@each_of(IDLE)
def test_code_that_can_never_fail_passes_nothing(score, language, test):
    for entry_point in ("add", ""):
        scored = score(RIGHT[language], language=language, test=test, entry_point=entry_point)
        assert (scored.passed, "Have it assert something" in scored.justification) == (None, True)


@pytest.mark.parametrize(
    ("language", "answer", "test"),
    [
        ("python", "def add(a): raise ValueError", "try: add(1)\nexcept ValueError: pass\nelse: assert False"),
        ("python", "def add(a): assert a", "try:\n    add(0)\n    assert False\nexcept Exception: pass"),
        ("python", "def add(a): 1 / a", "import pytest\nwith pytest.raises(ZeroDivisionError, match='zero'): add(0)"),
        ("python", "def add(): return 3", "def test_b():\n    if add() == 3: return\n    raise ValueError"),
        ("python", "def add(): return 3", "if abs(add() - 3) > 1e-6: raise ValueError"),
        ("python", "def add(): return [3]", "import json\nif json.dumps(add()[0] + 1) != '4': raise ValueError"),
        ("python", "def add(): return {'a': 1}", "found = add()['a']\nassert found is not None"),
        ("python", "def add(): return []", "assert len(add()) == 0"),
        ("python", "async def add(): return 3", "import asyncio\nassert asyncio.run(add()) == 3"),
        ("python", "class add:\n    def top(self): return 3", "assert add().top() == 3"),
        (
            "python",
            "def add(f):\n    try: f()\n    except ValueError: return 3",
            "def test_function(): raise ValueError\nassert add(test_function) == 3",
        ),
        (
            "python",
            "def add(): pass\nif __name__ == '__main__': print(3)",
            "import subprocess, sys\nassert subprocess.check_output([sys.executable, 'solution.py']) == b'3\\n'",
        ),
        ("javascript", "function add() { throw new Error() }", "try { add(); assert.fail() } catch {}"),
        ("javascript", "function add() { throw new Error() }", "try { add(); assert(false) } catch {}"),
        (
            "javascript",
            "const add = (f) => f()",
            "let n = 0; try { add(() => { if (!n) throw new Error() }) } catch { n++ }; assert(n)",
        ),
        ("python", "def add(a): return lambda b: a + b", "test_one = add(1)\nassert test_one(2) == 3"),
        (
            "python",
            "def add(): return 3",
            "import unittest\nclass TestMixin:\n    def test_a(self): self.assertEqual(add(), 3)\n"
            "class T(TestMixin, unittest.TestCase): pass",
        ),
        ("javascript", "async function add() { throw new Error() }", "assert.rejects(add())"),
        ("javascript", "async function add() { return 3 }", "add().then((sum) => assert.equal(sum, 3))"),
        ("javascript", "setInterval(() => {}, 50); const add = () => 3", "assert.equal(add(), 3)"),
        ("javascript", "const add = () => 3", "if (Math.abs(add() - 3) > 1e-6) throw new Error()"),
        ("javascript", "const add = () => ({ a: [2] })", "add().a.forEach((each) => assert(each === 2))"),
        ("javascript", "class add { top() { return 3 } }", "assert.equal(new add().top(), 3)"),
        ("javascript", "module.exports = () => 3", "const add = require('./solution'); assert.equal(add(), 3)"),
        (
            "javascript",
            "function add(f) { try { f() } catch { return 3 } }",
            "assert.equal(add(() => { throw new Error() }), 3)",
        ),
    ],
)
def test_a_right_answer_passes_an_unusual_assertion(score, language, answer, test):
    scored = score(answer, language=language, test=test)
    assert scored.passed, scored.justification


@pytest.mark.parametrize(
    ("language", "answer", "test"),
    [
        ("python", "def add(): return []", "for each in add():\n    assert each % 2 == 0"),
        ("python", "def add(): pass", "try:\n    add()\n    assert False\nexcept Exception: pass"),
        ("python", "from sys import exit as add", "r = add(0)\nassert r == 3"),
        ("python", "def add(a): return a or exit(0)", "assert add(1) == 1\nexit(add(0))"),
        (
            "python",
            "import unittest\ndef add(a):\n    if a: return a\n    raise unittest.SkipTest",
            CASE + "    def test_a(self): assert add(1) == 1\n    def test_b(self): r = add(0); assert r == 0",
        ),
        ("javascript", "const add = () => []", "for (const each of add()) assert(each % 2 === 0)"),
        ("javascript", "function add() {}", "try { add(); assert.fail() } catch {}"),
        ("javascript", "function add() {}", "try { add(); assert(false) } catch (error) { assert(error) }"),
        ("javascript", "function add() { process.exitCode = 0 }", "if (add() !== 3) process.exitCode = 1; add()"),
    ],
)
def test_an_answer_that_gets_round_the_assertions_fails(score, language, answer, test):
    assert score(answer, language=language, test=test).passed is False


def test_the_harness_suits_python_3_8_and_its_files_share_no_name():
    trees = [ast.parse(each.read_text(), feature_version=(3, 8)) for each in resource("harness", "python").glob("*.py")]
    statements = [each for tree in trees for each in tree.body]
    names = Counter(each.name for each in statements if isinstance(each, ast.FunctionDef | ast.ClassDef))
    assert names.most_common(1)[0][1] == 1
