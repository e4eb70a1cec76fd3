// Drives `ocelot debug --dap` with Microsoft's client. test_debug_adapter.py runs this file.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const { DEBUGGED_PROGRAM: program, DEBUGGED_SOURCE: path } = process.env;
const lines = fs.readFileSync(path, "utf8").split("\n");
const lineOf = (remark) => lines.findIndex((line) => line.endsWith(`// ${remark}`)) + 1;

class Editor extends DebugClient {
  output = { console: "", stdout: "", stderr: "" };

  constructor() {
    super("exec ocelot debug", "--dap", "ocelot", { shell: true });
    this.defaultTimeout = 60000;
    this.on("output", ({ body }) => (this.output[body.category] += body.output));
  }

  async ask(command, given) {
    return (await this.send(command, given)).body;
  }

  // Sends the request, and gives the body of the event that follows.
  async until(event, command, given = {}) {
    const [{ body }] = await Promise.all([
      this.waitForEvent(event),
      this.send(command, { threadId: this.threadId, ...given }),
    ]);
    if (event === "stopped") this.threadId = body.threadId;
    return body;
  }

  async open(configuration) {
    await this.initializeRequest();
    await this.until("initialized", "launch", { program, ...configuration });
  }

  async breakAt(...breakpoints) {
    return (await this.ask("setBreakpoints", { source: { path }, breakpoints })).breakpoints;
  }

  async frames(threadId = this.threadId) {
    return (await this.ask("stackTrace", { threadId })).stackFrames;
  }

  async lineAfter(command, given) {
    await this.until("stopped", command, given);
    return (await this.frames())[0].line;
  }

  async evaluate(expression, context = "watch", threadId = this.threadId) {
    const frameId = (await this.frames(threadId))[0].id;
    return (await this.ask("evaluate", { expression, frameId, context })).result;
  }

  async scope(name) {
    const { scopes } = await this.ask("scopes", { frameId: (await this.frames())[0].id });
    return scopes.find((scope) => scope.name === name);
  }

  async partsOf({ variablesReference }) {
    const { variables } = await this.ask("variables", { variablesReference });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }
}

function session(name, configuration, body) {
  test(name, async () => {
    const editor = new Editor();
    await editor.start();
    try {
      if (configuration) await editor.open(configuration);
      await body(editor);
    } finally {
      await editor.stop();
    }
  });
}

session("stops at a breakpoint, steps both ways, and runs to the end", {}, async (editor) => {
  const [set] = await editor.breakAt({ line: lineOf("mirrors"), condition: "tid == 70" });
  assert.deepEqual(set, { id: 1, verified: true, line: lineOf("mirrors") });
  const stop = await editor.until("stopped", "configurationDone");
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ["breakpoint", [1]]);
  const { threads } = await editor.ask("threads");
  assert.equal(threads.length, 64);
  assert.equal(threads.find(({ id }) => id === stop.threadId).name, "block (1,0,0), thread (6,0,0)");
  assert.equal(await editor.evaluate("data[tid]"), "700");
  assert.equal(await editor.evaluate("tid", "hover", stop.threadId + 1), "71");

  assert.equal(await editor.lineAfter("next"), lineOf("calls square"));
  assert.equal(await editor.lineAfter("stepIn"), lineOf("squares"));
  assert.deepEqual(
    (await editor.frames()).map(({ name, source }) => [name, source.path]),
    [["square", path], ["transform", path]],
  );
  assert.equal(await editor.lineAfter("stepOut"), lineOf("calls square"));
  const before = Number(await editor.evaluate("$pc"));
  await editor.until("stopped", "next", { granularity: "instruction" });
  assert.equal(Number(await editor.evaluate("$pc")), before + 1);
  assert.equal(await editor.lineAfter("next"), lineOf("loops") - 1);
  assert.equal(await editor.lineAfter("stepBack"), lineOf("calls square"));
  assert.equal(await editor.lineAfter("reverseContinue"), lineOf("mirrors"));

  await editor.breakAt();
  assert.deepEqual(await editor.until("exited", "continue"), { exitCode: 0 });
  assert.equal(editor.output.stdout, "results 636 -627 -16775\n");
});

session("shows and changes variables", { args: ["describe"] }, async (editor) => {
  await editor.breakAt({ line: lineOf("prints") });
  await editor.until("stopped", "configurationDone");
  const locals = await editor.partsOf(await editor.scope("Locals"));
  assert.equal(locals.scratch.type, "double [4]");
  const own = await editor.partsOf(locals.own);
  assert.equal(own.colour.value, "kGreen");
  assert.equal((await editor.partsOf((await editor.partsOf(own.next)).at)).z.value, "3");
  assert.equal((await editor.partsOf(await editor.scope("Thread"))).blockDim.value, "{x = 2, y = 2, z = 1}");
  assert.ok("%rd1" in (await editor.partsOf(await editor.scope("Registers"))));

  const { variablesReference } = locals.scratch;
  assert.equal((await editor.ask("setVariable", { variablesReference, name: "[0]", value: "7.5" })).value, "7.5");
  assert.equal((await editor.ask("setExpression", { expression: "own.small", value: "2" })).value, "2");
  assert.match(await editor.evaluate("lanes own.small", "repl"), /\* 0 .* 2\n {2}1-3 .* 5$/);
  await assert.rejects(editor.evaluate("nothing", "repl"), /No symbol "nothing"/);
  await assert.rejects(editor.evaluate("run", "repl"), /not for an editor/);
  await editor.until("terminated", "continue");
  assert.match(editor.output.stdout, /^proton 0 7.5\nproton 1 2\n/);
});

session("has breakpoints on functions, hits and data", {}, async (editor) => {
  await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "square", hitCondition: "3" }] });
  const [host, bad] = await editor.breakAt({ line: lineOf("copies") }, { line: 1, condition: "(" });
  assert.deepEqual([host.verified, bad.verified], [false, false]);
  assert.match(bad.message, /brackets/);
  await editor.until("stopped", "configurationDone");
  assert.equal(await editor.evaluate("value"), "64");

  await editor.ask("setFunctionBreakpoints", { breakpoints: [] });
  const { dataId } = await editor.ask("dataBreakpointInfo", { name: "data[100]", frameId: (await editor.frames())[1].id });
  await editor.ask("setDataBreakpoints", { breakpoints: [{ dataId, accessType: "write" }] });
  const stop = await editor.until("stopped", "continue");
  assert.equal(stop.reason, "data breakpoint");
  assert.match(stop.text, /Old value = 1000\nNew value = 10916/);
});

session("stops at a finding", { args: ["race"], flags: ["--check", "race"] }, async (editor) => {
  await editor.ask("setExceptionBreakpoints", { filters: ["findings"] });
  assert.equal(await editor.lineAfter("configurationDone"), lineOf("races"));
  assert.match((await editor.ask("exceptionInfo", { threadId: editor.threadId })).description, /race: write/);
  assert.match(editor.output.stderr, /==Ocelot== error: race/);
});

session("stops at a finding in host code", { args: ["copy"] }, async (editor) => {
  assert.equal(await editor.lineAfter("configurationDone"), lineOf("copies"));
  assert.deepEqual((await editor.ask("threads")).threads, [{ id: editor.threadId, name: "host" }]);
  assert.deepEqual(await editor.until("exited", "continue"), { exitCode: 1 });
});

session("passes over findings if asked to", { args: ["overrun"] }, async (editor) => {
  await editor.ask("setExceptionBreakpoints", { filters: [] });
  assert.deepEqual(await editor.until("exited", "configurationDone"), { exitCode: 3 });
});

session("pauses, and takes breakpoints while it runs", { args: ["spin"], stopOnEntry: true }, async (editor) => {
  assert.equal((await editor.until("stopped", "configurationDone")).reason, "entry");
  await editor.ask("continue", { threadId: editor.threadId });
  assert.equal((await editor.until("stopped", "pause")).reason, "pause");
  await editor.ask("continue", { threadId: editor.threadId });
  const breakpoints = [{ line: lineOf("spins") }];
  assert.equal((await editor.until("stopped", "setBreakpoints", { source: { path }, breakpoints })).reason, "breakpoint");
  await editor.until("terminated", "terminate");
});

session("runs without debugging", { noDebug: true }, async (editor) => {
  await editor.breakAt({ line: lineOf("loads") });
  assert.deepEqual(await editor.until("exited", "configurationDone"), { exitCode: 0 });
});

session("refuses bad requests, and goes on", null, async (editor) => {
  await editor.initializeRequest();
  await assert.rejects(editor.ask("next", { threadId: 1 }), /No program has been launched/);
  await assert.rejects(editor.ask("attach", {}), /no request `attach`/);
  await assert.rejects(editor.ask("launch", {}), /Name the program/);
  await assert.rejects(editor.ask("launch", { program: "./missing" }), /no such file/);
  await assert.rejects(editor.ask("launch", { program, args: 7 }), /malformed/);
  await assert.rejects(editor.ask("launch", { program, flags: ["--chek", "all"] }), /is it --check/);
  await editor.until("initialized", "launch", { program, stopOnEntry: true });
  await editor.until("stopped", "configurationDone");
  await assert.rejects(editor.ask("variables", { variablesReference: 99 }), /not of this stop/);
  await assert.rejects(editor.frames(5000), /no thread 5000/);
  assert.equal(await editor.evaluate("count"), "128");
});
