import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Fails a test whose workload leaks. Copy it into your tests. It needs Java 8 or later, and oopsql on the PATH. */
public final class HeapGate {
    private static final int LEAK = 4;

    private HeapGate() {}

    /**
     * Runs the workload twice, and dumps the heap after each run. The first run fills caches and loads classes, so
     * what the second one leaves behind is growth. The dumps are kept only if the gate fails.
     */
    public static void assertNoLeak(Runnable workload) throws IOException, InterruptedException {
        Path directory = Files.createTempDirectory("heap-gate");
        Path before = directory.resolve("before.hprof");
        Path after = directory.resolve("after.hprof");
        Path report = directory.resolve("report.txt");
        workload.run();
        dump(before);
        workload.run();
        dump(after);

        int code = new ProcessBuilder(
                        "oopsql", "diagnose", after.toString(), "--baseline", before.toString(),
                        "--fail-on-leak", "--no-cache")
                .redirectErrorStream(true)
                .redirectOutput(report.toFile())
                .start()
                .waitFor();
        if (code != 0) {
            // Any other code means that the heap was not judged, which must not pass either.
            String verdict = code == LEAK ? "The workload leaks" : "oopsql failed with exit code " + code;
            String findings = new String(Files.readAllBytes(report), StandardCharsets.UTF_8);
            throw new AssertionError(verdict + ". The dumps are in " + directory + ".\n" + findings);
        }
        for (Path path : new Path[] {before, after, report, directory}) {
            Files.delete(path);
        }
    }

    private static void dump(Path file) throws IOException {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(file.toString(), true);
    }
}
