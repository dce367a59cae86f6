import type { Attributes, Meter } from "@opentelemetry/api";
import { canonicalText } from "../canonical-text.ts";

const FEW_SERIES = 100;

/**
 * A counter whose labels name something that users create and delete. Its series goes when that
 * does, whereas an ordinary counter would keep it for good. Returns the function that adds one.
 */
export function objectCounter<Labels extends Attributes>(
  meter: Meter,
  name: string,
  { description, exists }: { description: string; exists: (labels: Labels) => boolean },
): (labels: Labels) => void {
  const counts = new Map<string, { labels: Labels; count: number }>();
  let pruneAtSize = FEW_SERIES;

  function prune(): void {
    for (const [key, { labels }] of counts) if (!exists(labels)) counts.delete(key);
    pruneAtSize = Math.max(FEW_SERIES, 2 * counts.size);
  }

  meter.createObservableCounter(name, { description }).addCallback((result) => {
    prune();
    for (const { labels, count } of counts.values()) result.observe(count, labels);
  });
  return (labels) => {
    // It may be that nobody ever collects.
    if (counts.size >= pruneAtSize) prune();
    const key = canonicalText(labels);
    counts.set(key, { labels, count: (counts.get(key)?.count ?? 0) + 1 });
  };
}
