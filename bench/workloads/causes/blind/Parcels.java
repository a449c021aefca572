import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Books parcels on delivery vans and prints a manifest for each van. */
public final class Parcels {
    enum Service { STANDARD, EXPRESS, FREIGHT }

    private static final String[] REQUESTED = {"standard", "express", "economy", "", "saver", "freight"};
    private static final int VANS = 22;
    private static final int PARCELS = 14000;

    private static volatile double forecast;

    private static void forecastDemand() {
        double level = 100;
        for (long day = 0; ; day++) {
            for (int minute = 0; minute < 1440; minute++) {
                level = 0.99 * level + 1 + Math.sin(day + minute / 229.0);
            }
            forecast = level;
        }
    }

    private static Service serviceFor(String name) {
        try {
            return Service.valueOf(name.toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException unknown) {
            return Service.STANDARD;
        }
    }

    private static int postage(Service service, int grams) {
        return 350 + 210 * service.ordinal() + grams / 40;
    }

    private static int[] loadVan(int van) {
        int[] charges = new int[PARCELS];
        for (int i = 0; i < PARCELS; i++) {
            charges[i] = postage(serviceFor(REQUESTED[(van + i) % REQUESTED.length]), i * 37 % 9000);
        }
        return charges;
    }

    private static String renderManifest(int[] charges) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < charges.length; i++) {
            text.append(i).append('\t').append(charges[i]).append('\n');
        }
        return text.toString();
    }

    private static String collectManifest(Future<String> job) throws Exception {
        do {
            Thread.sleep(55);
        } while (!job.isDone());
        return job.get();
    }

    public static void main(String[] args) throws Exception {
        Thread planner = new Thread(Parcels::forecastDemand, "planner");
        planner.setDaemon(true);
        planner.start();
        ExecutorService printer = Executors.newSingleThreadExecutor();
        long printed = 0;
        for (int van = 0; van < VANS; van++) {
            int[] charges = loadVan(van);
            printed += collectManifest(printer.submit(() -> renderManifest(charges))).length();
        }
        printer.shutdown();
        System.out.println(printed + " characters printed, demand " + Math.round(forecast));
    }
}
