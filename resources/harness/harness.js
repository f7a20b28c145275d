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
    script = new vm.Script(source, { filename: "solution.js" });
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
  globalThis.require = Module.createRequire(solutionPath);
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
  const takesOne = callee.length === 1 && !/^[^)]*,/.test(String(callee).replace(/=>[^]*/, ""));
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

async function runTestCode(code, evaluate, candidate) {
  const assert = require("assert");
  // Published suites test with console.assert, which only prints.
  const console = { ...globalThis.console, assert: (held, ...words) => assert.ok(held, words.join(" ") || "console.assert failed") };
  const body = `{ ${code}\n;if (typeof check === "function") await check(candidate); }`;
  await evaluate(`(async (assert, console, candidate, check) => ${`{ ${body} }`})`)(assert, console, candidate);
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
      if ("code" in test) await runTestCode(test.code, loaded[0], callee);
      else seen = described(await callee(...argumentsFor(callee, test.input)));
    } catch (error) {
      seen = { error: explained(error) };
    }
    report({ event: "test", ...seen });
  }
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
