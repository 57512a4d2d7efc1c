import java.util.ArrayList;
import java.util.List;

/** Runs out of memory on a thread of its own. */
public class Glutton {
    static final List<long[]> eaten = new ArrayList<>();

    public static void main(String[] args) throws InterruptedException {
        Thread glutton = new Thread(Glutton::eat, "glutton");
        glutton.start();
        // Once main returns, the launcher makes a thread of its own, which could be the first to find no memory.
        glutton.join();
    }

    static void eat() {
        while (true) eaten.add(new long[1 << 17]);
    }
}
