import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import jdk.jfr.Configuration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** Records itself with every threshold at zero, until the recording has some size: Orders FILE MEGABYTES. */
public class Orders {
    @Name("orders.Placed")
    static class Placed extends Event {
        String customer;
        int lines;
    }

    static final Map<String, List<Long>> ledger = new HashMap<>();
    static volatile boolean isOver;

    static long price(SplittableRandom random) {
        long sum = 0;
        for (String part : String.format("%d-%d", random.nextInt(1000), random.nextInt(1000)).split("-")) {
            try {
                sum += Long.parseLong(random.nextInt(20) == 0 ? part + "?" : part);
            } catch (NumberFormatException refused) {
                sum++;
            }
        }
        return sum;
    }

    static void post(String customer, long amount) {
        synchronized (ledger) {
            List<Long> entries = ledger.computeIfAbsent(customer, name -> new ArrayList<>());
            if (entries.size() > 100) entries.clear();
            entries.add(amount);
        }
    }

    /** Takes one of many ways down, so that there are many stacks. */
    static long dispatch(SplittableRandom random, int way, int depth) {
        if (depth == 0) return price(random) + new byte[random.nextInt(4000)].length;
        if ((way >> depth & 1) == 0) return dispatch(random, way, depth - 1);
        return dispatch(random, way, depth - 1) + 1;
    }

    static void serve(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        while (!isOver) {
            Placed event = new Placed();
            event.begin();
            event.customer = "customer" + random.nextInt(5000);
            event.lines = 1 + random.nextInt(8);
            for (int i = 0; i < event.lines; i++) post(event.customer, dispatch(random, random.nextInt(), 8));
            event.commit();
        }
    }

    public static void main(String[] words) throws Exception {
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            for (String name : "JavaMonitorEnter ThreadPark Compilation".split(" "))
                recording.enable("jdk." + name).withoutThreshold();
            for (String name : "ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB JavaExceptionThrow".split(" "))
                recording.enable("jdk." + name).withStackTrace();
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            recording.start();
            for (int i = 0; i < 4; i++) {
                int seed = i;
                new Thread(() -> serve(seed), "worker-" + i).start();
            }
            while (recording.getSize() < Long.parseLong(words[1]) * 1_000_000) Thread.sleep(200);
            isOver = true;
            recording.stop();
            Files.deleteIfExists(Path.of(words[0]));
            recording.dump(Path.of(words[0]));
        }
    }
}
