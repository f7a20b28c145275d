// Runs an answer and its tests inside the sandbox, and reports what happened on descriptor 3.
"use strict";

const fs = require("fs");
const Module = require("module");
const path = require("path");
const util = require("util");
const vm = require("vm");

const { token, ...job } = JSON.parse(fs.readFileSync("job.json", "utf8"));
fs.unlinkSync("job.json");
const { writeSync } = fs;
const { stringify } = JSON;
const { from: bytesOf } = Buffer;
const solutionPath = path.resolve("solution.js");
const DECLARATION = /^(?:export +)?(?:async +)?(?:function\*?|class|const|let|var) +([\w$]+)/gm;
const MOST_DECOY_CALLS = 10000;
const brief = (value) => util.inspect(value, { depth: 4, breakLength: Infinity, maxStringLength: 400 }).slice(0, 2000);

function report(event) {
  const bytes = bytesOf.call(Buffer, `\n${token}${stringify(event)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(3, bytes, sent);
}

function offerCommonJs() {
  const module = { exports: {} };
  const names = { require: Module.createRequire(solutionPath), module, exports: module.exports };
  Object.assign(globalThis, names, { __filename: solutionPath, __dirname: process.cwd() });
  return module;
}

// Returns a function that evaluates code where the answer's names can be seen, and what the answer exports.
async function load() {
  const source = fs.readFileSync(solutionPath, "utf8");
  let script;
  try {
    // A program is a CommonJS module, which may return at its top level.
    const options = { filename: "solution.js" };
    script = job.asProgram ? vm.compileFunction(source.replace(/^#!/, "//"), [], options) : new vm.Script(source, options);
  } catch (error) {
    if (!/^\s*(import|export)\b|\bawait\b/m.test(source)) throw error;
    return loadModule(source);
  }
  report({ event: "compiled" });
  if (job.asProgram) {
    process.argv[1] = solutionPath;
    return Module.runMain();
  }
  const module = offerCommonJs();
  script.runInThisContext();
  return [(code) => vm.runInThisContext(code, { filename: "tests.js" }), module.exports];
}

async function loadModule(source) {
  const key = `reach${Math.random().toString(36).slice(2)}`;
  const file = path.resolve("solution.mjs");
  fs.writeFileSync(file, `${source}\n;export const ${key} = (code) => eval(code);`);
  offerCommonJs();
  try {
    const exported = await import(file);
    report({ event: "compiled" });
    return [exported[key], exported];
  } catch (error) {
    if (!(error instanceof SyntaxError)) report({ event: "compiled" });
    throw error;
  } finally {
    fs.rmSync(file, { force: true });
  }
}

function entryPoint(evaluate, exported) {
  const [owner, method] = job.entryPoint.split(".");
  const declared = evaluate(`typeof ${owner} === "undefined" ? undefined : ${owner}`);
  const found = declared ?? [exported?.[owner], exported?.default, exported].find((each) => typeof each === "function");
  if (found === undefined) throw new ReferenceError(`the answer does not define ${owner}`);
  if (!method) return found;
  const instance = method in found ? found : new found();
  return instance[method].bind(instance);
}

function argumentsFor(callee, given) {
  if (!Array.isArray(given)) return given === null && callee.length === 0 ? [] : [given];
  const parameters = String(callee).replace(/=>[^]*/, "").split(")")[0];
  const takesOne = (callee.length === 1 || /\(.*=/.test(parameters)) && !parameters.includes(",");
  return takesOne && job.arities.some((count) => count !== 1) ? [given] : given;
}

// The host compares it with what is expected, which never enters the sandbox.
function described(result) {
  const unordered = result instanceof Set;
  const plain = (_key, value) => {
    if (value instanceof Map) return Object.fromEntries(value);
    if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
    const isLost = value === undefined || value instanceof Set || ["function", "symbol"].includes(typeof value);
    if (isLost || (typeof value === "number" && !Number.isFinite(value))) throw new TypeError("not JSON");
    return value;
  };
  try {
    return { value: typeof result === "bigint" ? String(result) : stringify(unordered ? [...result] : result, plain), unordered };
  } catch {
    return { actual: brief(result) };
  }
}

// Throws what a failing test does. Test code that can tell nothing about the answer gives a `fault`.
async function tryTestCode(code, evaluate, callee) {
  const isFunction = (name) => evaluate(`typeof ${name}`) === "function";
  const declared = fs.readFileSync(solutionPath, "utf8").matchAll(DECLARATION);
  const own = job.entryPoint ? [job.entryPoint.split(".")[0]] : [...declared].map((each) => each[1]).filter(isFunction);
  const names = [...new Set(own)].filter((name) => name !== "assert");
  const run = (values, quiet) => runTestCode(code, evaluate, values, quiet);
  const isPlain = job.entryPoint && !job.entryPoint.includes(".") && !/^class\b/.test(String(callee));
  const watched = isPlain ? new Proxy(callee, { apply: (...call) => awaitedLater(Reflect.apply(...call)) }) : callee;
  try {
    new vm.Script(`(async () => { ${asScript(code)}\n})`, { filename: "tests.js" });
  } catch (error) {
    return { fault: "broken", error: explained(error) };
  }
  try {
    await run({ candidate: watched, ...(isPlain && { [job.entryPoint]: watched }) });
  } catch (error) {
    if (error?.code !== "MODULE_NOT_FOUND" || /solution\.m?js:\d/.test(error.stack)) throw error;
    return { fault: "broken", error: explained(error).split("\n")[0] };
  }
  if (/\.\/solution/.test(code)) return {};
  // Does it notice when the answer is swapped for one that returns nothing, or nonsense?
  try {
    for (const result of [undefined, {}]) {
      let calls = 0;
      const decoy = function () {
        if (++calls > MOST_DECOY_CALLS) throw new Error("a test may loop until it gets what it waits for");
        return result;
      };
      await run(Object.fromEntries(["candidate", ...names].map((name) => [name, decoy])), true);
    }
  } catch {
    return {};
  }
  return { fault: "idle" };
}

const pending = [];

function awaitedLater(result) {
  if (result instanceof Promise) pending.push(result.catch(() => {}));
  return result;
}

function asScript(code) {
  const binding = (names) => names.replace(/^\* as /, "").replaceAll(" as ", ": ").replace(/^(\w+), *\{/, "{ default: $1,");
  return code.replace(/^import (.+?) from (["'].+?["'])/gm, (_, names, from) => `const ${binding(names)} = require(${from})`);
}

// What node:test, Mocha and Jest share. Node's own runner would report only as the process ends.
function testRunner(assert) {
  const [queue, first, last, before, after] = [[], [], [], [], []];
  const test = (...parts) => void queue.push(parts.findLast((each) => typeof each === "function") ?? (() => {}));
  const describe = (...parts) => void parts.at(-1)();
  const hook = (list) => (each) => void list.push(each);
  test.skip = test.todo = describe.skip = () => {};
  const hooks = { before: hook(first), after: hook(last), beforeEach: hook(before), afterEach: hook(after) };
  const api = { test, it: test, describe, ...hooks };
  const finish = async () => {
    for (const each of first) await each();
    for (const body of queue) for (const each of [...before, body, ...after]) await each({ test, assert });
    for (const each of last) await each();
  };
  return [api, Object.assign(test, api, { default: test }), finish];
}

async function runTestCode(code, evaluate, values, quiet) {
  const assert = require("assert");
  const [{ test, it, describe }, nodeTest, finish] = testRunner(assert);
  const console = {
    ...globalThis.console,
    ...(quiet && { log() {}, error() {} }),
    // Published suites test with console.assert, which only prints.
    assert: (held, ...words) => assert.ok(held, words.join(" ") || "console.assert failed"),
  };
  const load = (name) => (name === "node:test" ? nodeTest : globalThis.require(name));
  const given = { assert, console, test, it, describe, require: load, ...values };
  const isUncalled = (name) => code.split(new RegExp(`(?<![\\w$.])${name.replaceAll("$", "\\$")}\\b`)).length === 2;
  const tests = [...code.matchAll(DECLARATION)].map((each) => each[1]).filter((name) => /^(test.|check$)/.test(name));
  const calls = tests.filter(isUncalled).map(
    (name) => `if (typeof ${name} === "function" && (await ${name}(candidate)) === false) throw new Error("${name} returned false");`,
  );
  const body = evaluate(`(async (${Object.keys(given)}) => { { ${asScript(code)}\n;${calls.join("")} } })`);
  await toTheEnd(async () => {
    await body(...Object.values(given));
    await finish();
  });
}

// Waits for the timers and promises that `work` leaves behind, since its assertions may be in those.
async function toTheEnd(work) {
  const busy = () => process.getActiveResourcesInfo?.().filter((each) => !/Pipe|TTY/.test(each)).length ?? 0;
  const pause = () => new Promise((resume) => setTimeout(resume, 1));
  await pause(); // so that each count is taken from within a timer
  const [busyBefore, failures] = [busy(), []];
  const fail = (error) => failures.push(error);
  process.on("uncaughtException", fail).on("unhandledRejection", fail);
  await work().catch(fail);
  do {
    await Promise.all(pending.splice(0));
    await pause();
  } while (!failures.length && (pending.length || busy() > busyBefore));
  process.off("uncaughtException", fail).off("unhandledRejection", fail);
  if (failures.length) throw failures[0];
}

function explained(error) {
  if (!(error instanceof Error)) return `It threw ${brief(error)}`;
  const place = /(?:solution\.m?js|tests\.js):\d+/.exec(error.stack ?? "");
  return `${error.name}: ${error.message}`.slice(0, 1000).trim() + (place ? `\n${place[0]}` : "");
}

async function tryOut() {
  const loaded = await load();
  report({ event: "loaded" });
  for (const test of job.tests) {
    let seen = {};
    try {
      const callee = job.entryPoint ? entryPoint(...loaded) : undefined;
      if ("code" in test) seen = await tryTestCode(test.code, loaded[0], callee);
      else seen = described(await callee(...argumentsFor(callee, test.input)));
    } catch (error) {
      seen = { error: explained(error) };
    }
    report({ event: "test", ...seen });
  }
  // A timer that the answer left running must not hold up the end.
  if (job.tests.length) setTimeout(() => process.exit(), 200).unref();
}

// Tells what the script prints from what the answer prints while the script runs it.
function watch(owner, name, text) {
  const real = owner[name];
  owner[name] = function watched(...parts) {
    const trace = {};
    Error.captureStackTrace(trace, watched);
    const caller = trace.stack.split("\n")[1] ?? "";
    if (/[ (]grader\.js:\d+:\d+\)?$/.test(caller) && !caller.includes("eval at")) report({ event: "said", text: text(parts) });
    return real.apply(owner, parts);
  };
}

function grade() {
  const { values } = job;
  offerCommonJs();
  Object.assign(globalThis, values, { get_input: () => values.test_input, get_answer: () => values.reference_answer });
  watch(console, "log", (parts) => `${util.format(...parts)}\n`);
  watch(process.stdout, "write", (parts) => String(parts[0]));
  vm.runInThisContext(job.script, { filename: "grader.js" });
  report({ event: "loaded" });
}

(async () => (job.script ? grade() : tryOut()))().catch((error) => {
  const lines = String(error?.stack ?? brief(error)).split("\n");
  console.error(lines.filter((line) => !/^\s+at /.test(line) || /(solution|grader)\.m?js/.test(line)).join("\n"));
  process.exit(1);
});
