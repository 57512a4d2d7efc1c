import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.source.util.JavacTask;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import javax.tools.*;

/**
 * Heaps that are hard for a dominator solver, each in its own way.
 *
 * <pre>
 * java -Xmx3g Shapes.java list list.hprof       # one doubly linked list of ten million
 * java -Xmx3g Shapes.java random random.hprof   # five million nodes with three random references each
 * java -Xmx3g Shapes.java javac javac.hprof     # the compiler, after it has analysed java.base from the JDK's src.zip
 * </pre>
 */
public class Shapes {
    static final class Node {
        Node first, second, third;
    }

    static Object kept;

    public static void main(String[] args) throws Exception {
        kept = switch (args[0]) {
            case "list" -> new LinkedList<>(Collections.nCopies(10_000_000, null));
            case "random" -> random(5_000_000);
            case "javac" -> javac();
            default -> throw new IllegalArgumentException("no such shape: " + args[0]);
        };
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[1], true);
    }

    static Node random(int count) {
        Random random = new Random(42);
        Node[] nodes = new Node[count];
        Arrays.setAll(nodes, index -> new Node());
        for (Node node : nodes) {
            node.first = nodes[random.nextInt(count)];
            node.second = nodes[random.nextInt(count)];
            node.third = nodes[random.nextInt(count)];
        }
        return nodes[0];
    }

    static Object javac() throws Exception {
        Path archive = Path.of(System.getProperty("java.home"), "lib", "src.zip");
        Path base = FileSystems.newFileSystem(archive).getPath("java.base");
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
        files.setLocationForModule(StandardLocation.MODULE_SOURCE_PATH, "java.base", List.of(base));
        List<Path> sources = Files.walk(base).filter(path -> path.toString().endsWith(".java")).toList();
        List<String> options = List.of("-proc:none", "-nowarn");
        JavacTask task = (JavacTask)
                compiler.getTask(null, files, diagnostic -> {}, options, null, files.getJavaFileObjectsFromPaths(sources));
        return List.of(task, task.analyze());
    }
}
