package keyline.bench;

import java.io.Serializable;

/** The definitions of bench/workloads/records.hpp. */
final class Records {
    private Records() {}

    /** Maps a record's index to its key. */
    interface Keys extends Serializable {
        long of(long index);
    }

    static Keys uniform(long count) {
        return index -> Long.remainderUnsigned(splitmix64(index), count);
    }

    static Keys zipf(long count) {
        long span = zipfSpan(count);
        return index -> zipfKeyAt((splitmix64(index) >>> 32) * span >>> 32);
    }

    static long eventMilliseconds(long index) {
        return 60_000 + index / 100;
    }

    private static long splitmix64(long index) {
        long bits = index + 0x9e3779b97f4a7c15L;
        bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
        bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
        return bits ^ (bits >>> 31);
    }

    private static long zipfSpan(long count) {
        long span = 0;
        for (long bit = 1L << 29; bit != 0; bit >>= 1) {
            if (zipfKeyAt(span | bit) < count) {
                span |= bit;
            }
        }
        return span;
    }

    private static long zipfKeyAt(long offset) {
        double x = 1 + offset * 0x1p-32;
        double x5 = x * x * x * x * x;
        double x25 = x5 * x5 * x5 * x5 * x5;
        return (long) (x25 * x25 * x25 * x25) - 1;
    }
}
