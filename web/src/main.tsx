/** The frame around the views. */
import { type JSX, render } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf, route, type TraceInfo } from "./api";
import { Help } from "./help";
import { useNavigation } from "./history";
import { useKeptScroll } from "./parts/kept_scroll";
import { Await, Problem } from "./parts/notice";
import { useRemote } from "./remote";
import type { Session } from "./session";
import { isTyping } from "./timeline/keys";
import { Timeline } from "./timeline/timeline";
import { between } from "./timeline/viewport";
import { Compare } from "./views/compare";
import { Cores } from "./views/cores";
import { Dotnet } from "./views/dotnet";
import { Heap } from "./views/heap";
import { Overview } from "./views/overview";
import { Profile } from "./views/profile";
import { Requests } from "./views/requests";
import { Sql } from "./views/sql";
import { type View, viewsOf, viewTitle } from "./views/views";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/tables.css";
import "./styles/timeline.css";
import "./styles/views.css";

const COMPONENTS = {
  overview: Overview,
  timeline: Timeline,
  profile: Profile,
  requests: Requests,
  heap: Heap,
  compare: Compare,
  dotnet: Dotnet,
  cores: Cores,
  sql: Sql,
};

function useSystemDark(): boolean {
  const [query] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const [dark, setDark] = useState(query.matches);
  query.onchange = () => setDark(query.matches);
  return dark;
}

function Page({ session, view }: { readonly session: Session; readonly view: View }): JSX.Element {
  const fault: unknown = useErrorBoundary()[0];
  const Component = COMPONENTS[view];
  const main = useRef<HTMLElement>(null);
  useKeptScroll(main, session.state.top, (top) => session.adjust({ top }));
  return (
    <main ref={main}>
      {fault ? <Problem message={`This view failed: ${messageOf(fault)}`} /> : <Component session={session} />}
    </main>
  );
}

function App({ trace }: { readonly trace: TraceInfo }): JSX.Element {
  const { state, navigator, complaint } = useNavigation();
  const help = useRef<HTMLDialogElement>(null);
  const systemDark = useSystemDark();
  const dark = state.theme ? state.theme === "dark" : systemDark;
  const views = viewsOf(trace);
  const view = views.find((one) => one === state.view) ?? "overview";
  const { name } = trace;
  const session = {
    ...navigator,
    trace,
    state,
    dark,
    originNs: BigInt(trace.origin_ts),
    whole: between(BigInt(trace.start_ts), BigInt(trace.end_ts)),
  };
  const show = (next: View): void =>
    navigator.go({ view: next === "overview" ? "" : next, finding: "", node: "", topic: "" });
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    document.title = `${name} · ${viewTitle(trace, view)} · Weft`;
  }, [dark, view]);
  useEffect(() => {
    addEventListener("keydown", (event) => {
      if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "?") help.current?.showModal();
      if (/^[1-9]$/.test(event.key) && Number(event.key) <= views.length) show(views[Number(event.key) - 1]);
    });
  }, []);
  return (
    <>
      <header>
        <img src="icon.svg" alt="Weft" width={18} height={18} />
        <nav aria-label="Views">
          {views.map((one) => (
            <button key={one} aria-current={one === view ? "page" : undefined} onClick={() => show(one)}>
              {viewTitle(trace, one)}
            </button>
          ))}
        </nav>
        <span class="file" title={trace.path}>
          {name}
        </span>
        <button onClick={() => navigator.adjust({ theme: dark ? "light" : "dark" })}>{dark ? "Light" : "Dark"}</button>
        <button aria-label="List the keys" onClick={() => help.current?.showModal()}>
          ?
        </button>
      </header>
      {complaint && <Problem message={complaint} />}
      <Page key={`${view} ${state.finding}`} session={session} view={view} />
      <Help dialog={help} />
    </>
  );
}

function Root(): JSX.Element {
  return <Await remote={useRemote<TraceInfo>(route("trace"))}>{(trace) => <App trace={trace} />}</Await>;
}

render(<Root />, document.body);
