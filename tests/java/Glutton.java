import java.util.ArrayList;
import java.util.List;

/** Runs out of memory on a thread of its own. */
public class Glutton {
    static final List<long[]> eaten = new ArrayList<>();

    public static void main(String[] args) {
        new Thread(Glutton::eat, "glutton").start();
    }

    static void eat() {
        while (true) eaten.add(new long[1 << 17]);
    }
}
