import type { RefObject } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** Whether the element is on screen, or within `margin` pixels of it. */
export function useInView(element: RefObject<Element | null>, margin = 0): boolean {
  const [isInView, setInView] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setInView(entries.at(-1)!.isIntersecting), {
      rootMargin: `${margin}px`,
    });
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return isInView;
}
