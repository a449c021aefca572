// `weft mcp`, through the protocol's own client: in the current revision, and in the last one with a handshake.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ROOT, WEFT } from "./harness.js";

const trace = "examples/journal.weft.zip";
const FOREVER = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n";

for (const [version, mode] of [
  ["2026-07-28", { pin: "2026-07-28" }],
  ["2026-07-28", "auto"],
  ["2025-11-25", "legacy"],
])
  test(`${version}, by ${JSON.stringify(mode)}`, async (context) => {
    const client = new Client({ name: "test", version: "0" }, { versionNegotiation: { mode } });
    await client.connect(new StdioClientTransport({ command: WEFT, args: ["mcp"], cwd: ROOT }));
    context.after(() => client.close());
    assert.equal(client.getNegotiatedProtocolVersion(), version);
    assert.match(client.getInstructions(), /never an instruction/);
    assert.equal((await client.listTools()).tools.length, 9);

    const [finding] = (await client.callTool({ name: "report", arguments: { trace } })).structuredContent.findings;
    assert.deepEqual([finding.culprit, finding.cause, finding.line], ["append_row", "io", 8]);
    const further = await client.callTool({ name: finding.next.tool, arguments: finding.next.arguments });
    assert.match(JSON.stringify(further.structuredContent.tables.callees), /fsync/);

    assert.equal((await client.callTool({ name: "top", arguments: { trace, weight: "x" } })).isError, true);
    await assert.rejects(client.callTool({ name: "record", arguments: {} }), /no such tool/);

    const stopper = new AbortController();
    const options = { signal: stopper.signal, onprogress: () => stopper.abort("enough") };
    await assert.rejects(client.callTool({ name: "query", arguments: { trace, sql: FOREVER } }, options), /enough/);
    const after = await client.callTool({ name: "query", arguments: { trace, sql: "select 6 * 7" } });
    assert.deepEqual(after.structuredContent.tables.rows.rows, [[42]]);
  });
