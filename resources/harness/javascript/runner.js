// Runs tests that are written for node:test, Mocha or Jest.
// Node's own runner reports only as the process ends, so it could not run them again on decoys.

function testRunner(watch, assert) {
  const suiteIn = (parent) => ({ parent, members: [], before: [], after: [], beforeEach: [], afterEach: [] });
  const root = suiteIn(undefined);
  let [open, running] = [root, undefined];

  function read(parts) {
    const options = parts.find((each) => each && typeof each === "object") ?? {};
    const body = parts.findLast((each) => typeof each === "function");
    return options.skip || options.todo ? undefined : body;
  }

  function withVariants(declare) {
    const each = (rows) => (title, body) => rows.forEach((row) => declare(title, () => body(...[row].flat())));
    const leaveOut = Object.assign(() => {}, { each: () => () => {} });
    return Object.assign(declare, { skip: leaveOut, todo: leaveOut, only: declare, each });
  }

  // Mocha and Jest pass `done` first, and node:test passes it after the context. So the context is a function too.
  async function invoke(body, suite) {
    let finish;
    const finished = new Promise((resolve, reject) => (finish = (error) => (error ? reject(error) : resolve())));
    const [own, failuresBefore, assertionsBefore] = [suiteIn(suite), watch.failures.length, watch.assertions];
    const subtests = [];
    let [isTodo, planned, isContext, tracker] = [false, undefined, false, undefined];
    const members = {
      assert,
      test: (...parts) => subtests[subtests.push(Promise.all(subtests.slice(-1)).then(() => runTest(read(parts), own))) - 1],
      skip() {},
      diagnostic() {},
      todo: () => (isTodo = true),
      plan: (count) => (planned = count),
      ...hooksOf(() => own),
      get mock() {
        return (tracker ??= require("node:test").mock);
      },
    };
    const context = new Proxy(finish, { get: (_, key) => ((isContext ||= key in members), members[key]) });
    const mocha = Object.assign(shared, { timeout() {}, slow() {}, retries() {} });
    try {
      const result = body.call(mocha, context, finish);
      const takesDone = body.length > 1 || (body.length === 1 && !isContext && namesDone(body));
      await (takesDone ? Promise.race([finished, Promise.resolve(result).then(() => finished)]) : result);
      await Promise.all(subtests);
      const made = watch.assertions - assertionsBefore + subtests.length;
      if (planned > made) watch.giveUp(`a test planned ${planned} assertions, and made ${made}`);
    } catch (error) {
      watch.blame(error);
    }
    for (const each of own.after) await invoke(each, suite);
    tracker?.reset();
    if (isTodo) watch.forgetSince(failuresBefore);
  }

  async function runTest(body, suite) {
    if (!body || watch.hasExited || watch.failures.length) return;
    const lineage = [];
    for (let each = suite; each; each = each.parent) lineage.unshift(each);
    const [before, after] = [lineage.flatMap((each) => each.beforeEach), lineage.flatMap((each) => each.afterEach)];
    for (const each of [...before, body, ...after.reverse()]) await invoke(each, suite);
  }

  async function runSuite(suite) {
    while (suite.members.length) {
      for (const each of suite.before.splice(0)) await invoke(each, suite);
      await suite.members.shift()();
    }
  }

  async function closeSuite(suite) {
    await runSuite(suite);
    for (const each of suite.after.splice(0)) await invoke(each, suite);
  }

  // Tests start once the code that declares them has ended, or waits for one.
  function start() {
    running ??= Promise.resolve().then(() => runSuite(root)).finally(() => (running = undefined));
    watch.pending.push(running);
    return running;
  }

  const test = withVariants((...parts) => {
    const [suite, body, key] = [open, read(parts), Symbol()];
    const line = /(?:tests\.js|<anonymous>):(\d+)/.exec(new Error().stack)?.[1] ?? "?";
    if (body) watch.expect(key, typeof parts[0] === "string" ? brief(parts[0]) : "test", line);
    suite.members.push(() => {
      if (!watch.hasExited) watch.reached(key);
      return runTest(body, suite);
    });
    return start();
  });
  const describe = withVariants((...parts) => {
    const [parent, suite] = [open, suiteIn(open)];
    open = suite;
    try {
      const declared = read(parts)?.call({ timeout() {} });
      parent.members.push(() => Promise.resolve(declared).then(() => closeSuite(suite), watch.blame));
    } finally {
      open = parent;
    }
    return start();
  });
  const shared = {};
  const hooks = hooksOf(() => open);
  const globals = { test, it: test, describe, suite: describe, ...hooks, beforeAll: hooks.before, afterAll: hooks.after };
  Object.assign(globals, { expect: (actual) => expectation(actual, watch) });
  const library = Object.assign((...parts) => test(...parts), test, globals);
  Object.defineProperty(library, "mock", { get: () => require("node:test").mock });
  return { globals, library, finish: () => closeSuite(root) };
}

function hooksOf(suite) {
  const names = ["before", "after", "beforeEach", "afterEach"];
  return Object.fromEntries(names.map((name) => [name, (hook) => void suite()[name].push(hook)]));
}

// Nothing but its name tells Mocha's callback from a context of node:test's that goes unused.
function namesDone(body) {
  return /^[^=){]*\b(?:done|cb|callback|next)\b/.test(String(body));
}

// Returns what Jest's `expect` does, with its common matchers.
function expectation(actual, watch, wanted = true, settled = undefined) {
  const matcher = (name) => (...given) => {
    const judge = (value) => {
      if (Boolean(MATCHERS[name](value, ...given)) === wanted) return;
      const message = `expect(${brief(value)})${wanted ? "" : ".not"}.${name}(${given.map(brief).join(", ")}) failed`;
      throw new realAssert.AssertionError({ message });
    };
    const judgeError = (error) => judge(name === "toThrow" ? () => { throw error; } : error);
    const fulfilled = () => realAssert.fail("the promise was not rejected");
    if (!settled) return watch.asserting(() => judge(actual));
    return watch.asserting(async () => (settled === "resolves" ? judge(await actual) : actual.then(fulfilled, judgeError)));
  };
  const get = (_, key) => {
    if (key === "not") return expectation(actual, watch, !wanted, settled);
    if (key === "resolves" || key === "rejects") return expectation(actual, watch, wanted, key);
    if (Object.hasOwn(MATCHERS, key)) return matcher(key);
    throw new Unrunnable(`expect(…).${String(key)} is not available`);
  };
  return new Proxy({}, { get });
}

// Jest's toEqual overlooks classes, and properties that are undefined.
function loosened(value) {
  if (Array.isArray(value)) return Array.from(value, loosened);
  if (Object.prototype.toString.call(value) !== "[object Object]") return value;
  return Object.fromEntries(Object.entries(value).flatMap(([key, each]) => (each === undefined ? [] : [[key, loosened(each)]])));
}

const MATCHERS = {
  toBe: Object.is,
  toEqual: (actual, expected) => util.isDeepStrictEqual(loosened(actual), loosened(expected)),
  toStrictEqual: (actual, expected) => util.isDeepStrictEqual(actual, expected),
  toBeCloseTo: (actual, expected, digits = 2) => actual === expected || Math.abs(actual - expected) < 10 ** -digits / 2,
  toBeTruthy: (actual) => actual,
  toBeFalsy: (actual) => !actual,
  toBeNull: (actual) => actual === null,
  toBeUndefined: (actual) => actual === undefined,
  toBeDefined: (actual) => actual !== undefined,
  toBeNaN: Number.isNaN,
  toBeGreaterThan: (actual, limit) => actual > limit,
  toBeGreaterThanOrEqual: (actual, limit) => actual >= limit,
  toBeLessThan: (actual, limit) => actual < limit,
  toBeLessThanOrEqual: (actual, limit) => actual <= limit,
  toBeInstanceOf: (actual, kind) => actual instanceof kind,
  toHaveLength: (actual, length) => actual?.length === length,
  toContain: (actual, part) => (typeof actual === "string" ? actual : Array.from(actual ?? [])).includes(part),
  toMatch: (actual, pattern) => typeof actual === "string" && (pattern.test?.(actual) ?? actual.includes(pattern)),
  toThrow(work, expected) {
    try {
      work();
    } catch (error) {
      if (typeof expected === "function") return error instanceof expected;
      return expected === undefined || MATCHERS.toMatch(error?.message ?? error, expected.message ?? expected);
    }
    return false;
  },
};
