import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;

/** One planted fault for each word: Shop WORD [MILLISECONDS]. Each runs beside a heartbeat and an idle pool. */
public class Shop {
    static volatile long sink;
    static long deadline;
    static final Object ledger = new Object();
    static final ReentrantLock stock = new ReentrantLock();
    static final Object[] carts = new Object[200_000];

    interface Work {
        void run() throws Exception;
    }

    static long mix(long id, int rounds) {
        for (int i = 0; i < rounds; i++) id = (id ^ (id >>> 29)) * 0x9E3779B97F4A7C15L + i;
        return id;
    }

    static void rankOffers() {
        List<String> offers = new ArrayList<>();
        for (int i = 0; i < 200; i++) offers.add("offer" + i);
        long score = sink;
        for (int i = 0; i < 3_000_000; i++) score = (score ^ (score >>> 31)) * 0x9E3779B97F4A7C15L + i;
        sink = score + offers.size();
    }

    static void postEntry() throws InterruptedException {
        synchronized (ledger) {
            Thread.sleep(30);
        }
    }

    static void reserveStock() throws InterruptedException {
        stock.lock();
        try {
            Thread.sleep(30);
        } finally {
            stock.unlock();
        }
    }

    static void copyCarts() {
        for (int i = 0; i < carts.length; i++) carts[i] = new byte[200];
    }

    static void fetchPrice(Socket socket) throws IOException {
        socket.getOutputStream().write(1);
        sink += socket.getInputStream().read();
    }

    static void retryLater() throws InterruptedException {
        Thread.sleep(50);
    }

    static void closeDay() {
        System.gc();
    }

    static void parseAmount() {
        try {
            sink += Integer.parseInt("twelve");
        } catch (NumberFormatException refused) {
            sink++;
        }
    }

    static void saveOrder(FileOutputStream out) throws IOException {
        out.write(new byte[4096]);
        out.getChannel().force(true);
    }

    static void repeat(Work work) throws Exception {
        while (System.nanoTime() < deadline) {
            work.run();
            sink += mix(sink, 2000);
        }
    }

    static void inPool(Work work) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Future<?>> results = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            results.add(pool.submit(() -> {
                repeat(work);
                return null;
            }));
        }
        for (Future<?> result : results) result.get();
        pool.shutdown();
    }

    static void inBackground(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception ended) {
                sink++;
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    /** The other end of the socket, as a process of its own, which is not recorded. */
    static void serve() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        System.out.println(server.getLocalPort());
        try (Socket client = server.accept()) {
            while (client.getInputStream().read() >= 0) {
                Thread.sleep(40);
                client.getOutputStream().write(1);
            }
        }
    }

    static void askForPrices() throws Exception {
        ProcessBuilder peer = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                                                 "-cp", System.getProperty("java.class.path"), "Shop", "serve");
        peer.environment().remove("JAVA_TOOL_OPTIONS");
        int port = Integer.parseInt(peer.start().inputReader().readLine());
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            repeat(() -> fetchPrice(socket));
        }
    }

    static void saveOrders() throws Exception {
        Path path = Files.createTempFile(Path.of("."), "orders", ".log");
        try (FileOutputStream out = new FileOutputStream(path.toFile())) {
            repeat(() -> saveOrder(out));
        } finally {
            Files.delete(path);
        }
    }

    public static void main(String[] words) throws Exception {
        deadline = System.nanoTime() + (words.length > 1 ? Long.parseLong(words[1]) : 3000) * 1_000_000;
        ExecutorService idle = Executors.newFixedThreadPool(2);
        for (int i = 0; i < 2; i++) idle.submit(() -> sink++);
        inBackground("heartbeat", () -> {
            while (true) Thread.sleep(100);
        });
        switch (words[0]) {
            case "serve" -> serve();
            case "hot" -> repeat(Shop::rankOffers);
            case "hot-pool" -> inPool(Shop::rankOffers);
            case "monitor" -> inPool(Shop::postEntry);
            case "lock" -> inPool(Shop::reserveStock);
            case "churn" -> repeat(Shop::copyCarts);
            case "socket" -> askForPrices();
            case "sleep" -> repeat(Shop::retryLater);
            case "sleep-beside-work" -> {
                inBackground("planner", () -> {
                    while (true) rankOffers();
                });
                repeat(Shop::retryLater);
            }
            case "collect" -> repeat(Shop::closeDay);
            case "throw" -> repeat(() -> {
                for (int i = 0; i < 100; i++) parseAmount();
            });
            case "disk" -> saveOrders();
            default -> throw new IllegalArgumentException(words[0]);
        }
        idle.shutdown();
    }
}
