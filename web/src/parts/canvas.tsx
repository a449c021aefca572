import type { JSX, RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Size {
  readonly widthCssPx: number;
  readonly heightCssPx: number;
}

export const CANVAS_FONT = "11px system-ui, sans-serif";

export function useSize(element: RefObject<HTMLElement>): Size {
  const [size, setSize] = useState<Size>({ widthCssPx: 0, heightCssPx: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return undefined;
    const measure = (): void => setSize({ widthCssPx: target.clientWidth, heightCssPx: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

type Props = Omit<JSX.CanvasHTMLAttributes<HTMLCanvasElement>, "size"> & {
  readonly size: Size;
  /** In CSS pixels. It is called at most once a frame, after each render. */
  readonly paint: (context: CanvasRenderingContext2D) => void;
};

export function Canvas({ size, paint, ...rest }: Props): JSX.Element {
  const element = useRef<HTMLCanvasElement>(null);
  const [density, setDensity] = useState(devicePixelRatio);
  const pending = useRef({ frame: 0, draw: (): void => undefined }).current;
  useEffect(() => {
    const query = matchMedia(`(resolution: ${density}dppx)`);
    query.onchange = () => setDensity(devicePixelRatio);
    return () => (query.onchange = null);
  }, [density]);
  useLayoutEffect(() => {
    pending.draw = () => {
      const context = element.current?.getContext("2d");
      if (!context) return;
      const [width, height] = [size.widthCssPx, size.heightCssPx].map((cssPx) => Math.round(cssPx * density));
      if (context.canvas.width !== width || context.canvas.height !== height)
        Object.assign(context.canvas, { width, height });
      context.setTransform(density, 0, 0, density, 0, 0);
      context.clearRect(0, 0, size.widthCssPx, size.heightCssPx);
      context.font = CANVAS_FONT;
      context.textBaseline = "middle";
      paint(context);
    };
    pending.frame ||= requestAnimationFrame(() => {
      pending.frame = 0;
      pending.draw();
    });
  });
  return <canvas ref={element} style={{ width: size.widthCssPx, height: size.heightCssPx }} {...rest} />;
}

/** Writes as much as fits between two edges, and nothing where that would be a letter or two. */
export function fillLabel(
  context: CanvasRenderingContext2D,
  text: string,
  leftCssPx: number,
  rightCssPx: number,
  yCssPx: number,
): void {
  const room = rightCssPx - leftCssPx - 6;
  let shown = text.slice(0, Math.ceil(room / 3));
  let width = context.measureText(shown).width;
  for (let count = shown.length; width > room && count > 2; width = context.measureText(shown).width) {
    count = Math.min(count - 1, Math.floor((count * room) / width));
    shown = `${text.slice(0, count)}…`;
  }
  if (width <= room && (shown === text || shown.length > 3)) context.fillText(shown, leftCssPx + 3, yCssPx);
}
