import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** The heap behind {@code oopsql --demo}: a lending library whose receipts are never thrown away. */
public class Library {
    enum Genre { CRIME, HISTORY, POETRY, SCIENCE }

    static class Item {
        int id;
        String title;
    }

    static final class Book extends Item {
        Genre genre;
        short pageCount;
        float rating;
        char shelf;
        Member borrower;
    }

    static final class Member {
        long id;
        boolean active;
        byte level;
        double balance;
        String name;
        String city;
        Integer age;
        Member sponsor;
        int[] visits = new int[12];
        List<Book> loans = new ArrayList<>();
    }

    static final class Receipt {
        Member member;
        Instant printed;
        byte[] page;
    }

    static final String[] CITIES = {"Lagos", "Lima", "Z\u00fcrich", "\u4eac\u90fd"};
    static final int BOOKS = 400;
    static final int MEMBERS = 100;
    static final int RECEIPTS = 1000;

    static final List<Book> books = new ArrayList<>();
    static final Map<String, Member> members = new HashMap<>();
    /** The leak. */
    static final Map<Integer, Receipt> receipts = new LinkedHashMap<>();

    public static void main(String[] args) throws Exception {
        fill();
        CountDownLatch started = new CountDownLatch(1);
        Thread printer = new Thread(() -> print(started), "printer");
        printer.setDaemon(true);
        printer.start();
        started.await();
        Thread.sleep(200);
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
    }

    static void fill() {
        Member[] all = new Member[MEMBERS];
        for (int i = 0; i < MEMBERS; i++) {
            Member member = all[i] = new Member();
            member.id = i;
            member.active = i % 5 != 0;
            member.level = (byte) (i % 3 - 1);
            member.balance = i / 4.0;
            member.name = "member-" + i;
            member.city = new String(CITIES[i % CITIES.length].toCharArray());
            member.age = i % 10 == 0 ? null : 20 + i % 50;
            member.sponsor = i == 0 ? null : all[i / 2];
            member.visits[i % 12] = i;
            members.put(member.name, member);
        }
        for (int i = 0; i < BOOKS; i++) {
            Book book = new Book();
            book.id = i;
            book.title = "Volume " + i;
            book.genre = Genre.values()[i % 4];
            book.pageCount = (short) (100 + i);
            book.rating = i % 10 / 2f;
            book.shelf = (char) ('A' + i % 26);
            if (i < 150) {
                book.borrower = all[i % MEMBERS];
                book.borrower.loans.add(book);
            }
            books.add(book);
        }
        for (int i = 0; i < RECEIPTS; i++) {
            Receipt receipt = new Receipt();
            receipt.member = all[i % MEMBERS];
            receipt.printed = Instant.ofEpochSecond(1_700_000_000L + 60L * i);
            receipt.page = java.util.Arrays.copyOf(("Receipt " + i).getBytes(StandardCharsets.UTF_8), 4096);
            receipts.put(i, receipt);
        }
    }

    static void print(CountDownLatch started) {
        byte[] spool = new byte[100_000];
        started.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException stop) {
            System.out.write(spool, 0, spool.length);
        }
    }
}
