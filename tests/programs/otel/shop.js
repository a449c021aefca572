// Three services that the OpenTelemetry SDK traces: `front` calls `orders`, which calls `stock`, which asks a database.
//
//     node shop.js FOLDER [database|repeats|busy]
//
// The word plants a fault. The SDK posts to a collector in this process, on the loopback address, which writes what
// each service sent into FOLDER, as SERVICE.jsonl and as SERVICE.pb.
const { fork } = require("node:child_process");
const { once } = require("node:events");
const { appendFileSync, mkdirSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");

const HOST = "127.0.0.1";
const REQUESTS = 8;

function tracingStart(service, collector) {
  const { NodeTracerProvider, BatchSpanProcessor } = require("@opentelemetry/sdk-trace-node");
  const { resourceFromAttributes } = require("@opentelemetry/resources");
  const { HttpInstrumentation } = require("@opentelemetry/instrumentation-http");
  const url = `http://${HOST}:${collector}/${service}`;
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ "service.name": service }),
    spanProcessors: [require("@opentelemetry/exporter-trace-otlp-http"), require("@opentelemetry/exporter-trace-otlp-proto")].map(
      ({ OTLPTraceExporter }) => new BatchSpanProcessor(new OTLPTraceExporter({ url }), { scheduledDelayMillis: 500 }),
    ),
  });
  provider.register();
  new HttpInstrumentation().setTracerProvider(provider);
  return provider;
}

function get(port, path) {
  return new Promise((resolve, reject) =>
    require("node:http")
      .get({ host: HOST, port, path }, (answer) => answer.resume().on("end", resolve))
      .on("error", reject),
  );
}

async function serve(service, collector, next, fault) {
  const provider = tracingStart(service, collector);
  const { SpanKind } = require("@opentelemetry/api");
  const tracer = provider.getTracer("shop");
  const traced = (name, options, work) =>
    tracer.startActiveSpan(name, options, async (span) => {
      await work(span);
      span.end();
    });
  const query = (table, ms) =>
    traced(
      `SELECT ${table}`,
      { kind: SpanKind.CLIENT, attributes: { "db.system.name": "postgresql", "db.query.text": `SELECT * FROM ${table} WHERE id = 7` } },
      () => sleep(ms),
    );
  const handlers = {
    front: () => Promise.all([get(next, "/orders/1234?token=secret"), query("banners", 2)]),
    orders: async () => {
      await traced("price", { attributes: { "price.rates": [0.5, 2], "price.exact": true } }, (span) => {
        span.addEvent("rules loaded", { rules: 3 });
        for (const end = performance.now() + (fault === "busy" ? 200 : 1); performance.now() < end; );
      });
      for (let item = 0; item < (fault === "repeats" ? 15 : 1); item++) await get(next, `/stock/${100 + item}`);
    },
    stock: () => query("stock", fault === "database" ? 200 : 5),
  };
  const server = require("node:http").createServer((_, answer) => handlers[service]().then(() => answer.end()));
  await once(server.listen(0, HOST), "listening");
  process.send(server.address().port);
  await once(process, "message");
  await provider.shutdown();
  process.exit();
}

async function main(folder, fault = "none") {
  mkdirSync(folder);
  const collector = require("node:http").createServer(async (request, answer) => {
    const body = Buffer.concat(await request.toArray());
    const isJson = request.headers["content-type"] === "application/json";
    appendFileSync(`${folder}${request.url}${isJson ? ".jsonl" : ".pb"}`, isJson ? `${body}\n` : body);
    answer.end();
  });
  await once(collector.listen(0, HOST), "listening");
  const children = [];
  let port = 0;
  for (const service of ["stock", "orders", "front"]) {
    children.push(fork(__filename, [service, collector.address().port, port, fault]));
    [port] = await once(children.at(-1), "message");
  }
  for (let i = 0; i < REQUESTS; i++) await get(port, "/checkout");
  for (const child of children) {
    child.send("stop");
    await once(child, "exit");
  }
  process.exit();
}

(process.send ? serve : main)(...process.argv.slice(2));
