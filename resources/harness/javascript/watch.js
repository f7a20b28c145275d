// Records what the assertions of one run of test code did, even where the test code hides it.
// The test code is rewritten to call a Watch, under the name __watch.

const realAssert = require("assert");

// The test code needs something that the sandbox does not have.
class Unrunnable extends Error {}

// The test code has called process.exit.
class Exit extends Error {}

class Watch {
  assertions = 0;
  failures = [];
  // These are the failures that are the test code's verdict on a result, as against a crash.
  objections = [];
  fromAssertions = new Set();
  entered = new Set();
  pending = [];
  exitListeners = [];
  exitCode;
  hasExited = false;
  hasCrashed = false;
  tests = () => ({});
  #deliberate = new Set();
  // These have reached a handler, so a `throw` only passes them on.
  #passing = new Set();
  // These were thrown by a callback that the answer called.
  #forTheAnswer = new Set();

  #expected = new Map();
  #reached = new Set();

  expect = (key, name, line) => void this.#expected.set(key, { name, line });

  reached = (key) => void this.#reached.add(key);

  // Returns the fault of a test that never ran, if there is one.
  unrun() {
    const found = [...this.#expected].find(([key]) => !this.#reached.has(key));
    return found && { fault: "unrun", ...found[1] };
  }

  count = () => void this.assertions++;

  isVerdict = (error) => error instanceof realAssert.AssertionError || this.#deliberate.has(error);

  blame = (error) => {
    if (this.hasExited) return;
    this.failures.push(error);
    // What is thrown in answer to a crash says nothing of a result.
    if (!this.isVerdict(error)) this.hasCrashed = true;
    else if (!this.hasCrashed) this.objections.push(error);
  };

  forgetSince(count) {
    const forgotten = new Set(this.failures.splice(count));
    this.objections = this.objections.filter((each) => !forgotten.has(each));
  }

  thrown = (error) => {
    if (/solution\.m?js:\d/.test(new Error().stack)) this.#forTheAnswer.add(error);
    if (!this.#passing.has(error)) this.#deliberate.add(error);
    if (error instanceof realAssert.AssertionError && !this.#passing.has(error)) this.blame(error);
    return error;
  };

  giveUp = (message) => this.blame(this.thrown(new Error(message)));

  fail = (message) => {
    throw this.thrown(new realAssert.AssertionError({ message: String(message ?? "Failed") }));
  };

  // This takes the place of `assert` in `assert(false, message)`.
  assertFalse = (_, message) => this.fail(message);

  // A test may give its verdict as a truth value.
  returned = (result, name) => {
    if (result instanceof Promise) this.pending.push(result.then((each) => this.returned(each, name), this.blame));
    else if (result === true) this.count();
    else if (result === false) this.giveUp(`${name} returned false`);
  };

  // Each of the next five hears of an error on its way to a handler, and throws it on.
  caught = (error) => {
    if (!this.isVerdict(error)) this.hasCrashed = true;
    this.#passing.add(error);
    throw error;
  };

  swallowed = (error) => {
    this.blame(error);
    this.caught(error);
  };

  // An error that leaves a function has cut its assertions short. But a callback may throw for the answer to catch.
  left = (error, isTest) => {
    if (!this.#deliberate.has(error)) this.swallowed(error);
    return isTest ? this.printed(error) : this.caught(error);
  };

  // A runner of the test code's own may only print that a test has given up.
  printed = (error) => {
    const isOwn = this.#deliberate.has(error) && !this.#forTheAnswer.has(error);
    return isOwn ? this.swallowed(error) : this.caught(error);
  };

  expected = (error) => {
    if (!this.#deliberate.has(error)) {
      this.count();
      [this.failures, this.objections] = [this.failures, this.objections].map((all) => all.filter((each) => each !== error));
    }
    this.caught(error);
  };

  settling = (promise, hear) => (promise instanceof Promise ? promise.catch(hear) : promise);

  // Runs one assertion, which may return a promise that nobody waits for.
  asserting(work) {
    const fail = (error) => {
      this.fromAssertions.add(error);
      this.blame(error);
    };
    this.count();
    try {
      const result = work();
      if (result instanceof Promise) this.pending.push(result.catch(fail));
      return result;
    } catch (error) {
      fail(error);
      throw error;
    }
  }
}

// Returns node:assert, with each of its functions watched.
function watchedAssert(watch, original = realAssert, name = "ok") {
  const expecting = (work) =>
    typeof work !== "function"
      ? watch.settling(work, watch.expected)
      : () => {
          try {
            return watch.settling(work(), watch.expected);
          } catch (error) {
            return watch.expected(error);
          }
        };
  return new Proxy(original, {
    get(_, key) {
      const member = original[key];
      const isAssertion = typeof member === "function" && Object.hasOwn(original, key) && /^[a-z]/.test(String(key));
      return isAssertion ? watchedAssert(watch, member, key === "strict" ? "ok" : key) : member;
    },
    apply(_, self, given) {
      if (name === "fail") watch.fail(given[0]);
      if (name === "throws" || name === "rejects") given[0] = expecting(given[0]);
      // Node would make a message of the calling line, which is this one.
      if (name === "ok") given[1] ??= `Expected a true value, got ${brief(given[0])}`;
      return watch.asserting(() => original(...given));
    },
  });
}

// Returns `target` with some of its members replaced. What is assigned still goes to `target`.
function withMembers(target, own) {
  const get = (_, key) => (Object.hasOwn(own, key) ? own[key] : target[key]);
  return new Proxy(target, { get, set: (_, key, value) => Reflect.set(target, key, value) });
}

// Returns `process` as test code sees it. Its exit ends the tests, and leaves the harness running.
function watchedProcess(watch) {
  const listen = (event, listener) => {
    if (event === "exit" || event === "beforeExit") watch.exitListeners.push(listener);
    else process.on(event, listener);
    return watched;
  };
  const exit = (code = watch.exitCode) => {
    if (Number(code)) watch.giveUp(`the test code exited with ${code}`);
    [watch.hasExited, watch.exitCode] = [true, 0];
    throw new Exit();
  };
  const own = { exit, on: listen, once: listen, addListener: listen };
  const watched = new Proxy(
    {},
    {
      get: (_, key) => (key === "exitCode" ? watch.exitCode : Object.hasOwn(own, key) ? own[key] : process[key]),
      set: (_, key, value) => Reflect.set(key === "exitCode" ? watch : process, key, value),
    },
  );
  return watched;
}
