import java.io.File;
import java.util.Arrays;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Writes and reads HDFS until a file appears, and tries nothing twice. Each round writes a new file, reads an old one,
 * and adds to a log that stays open throughout. In the end it reads everything.
 */
public class SteadyClient {
    static byte[] content(int number, int size) {
        byte[] bytes = new byte[size];
        new Random(number).nextBytes(bytes);
        return bytes;
    }

    static void expect(byte[] found, int number, int size) {
        if (!Arrays.equals(found, content(number, size))) {
            throw new IllegalStateException("Round " + number + " reads back other bytes.");
        }
    }

    static void read(FileSystem files, Path folder, int number) throws Exception {
        try (FSDataInputStream file = files.open(new Path(folder, "" + number))) {
            expect(file.readAllBytes(), number, 30_000);
        }
    }

    public static void main(String[] arguments) throws Exception {
        FileSystem files = FileSystem.get(new Configuration());
        Path folder = new Path(arguments[0]), logPath = new Path(folder, "log");
        Random choice = new Random(0);
        int rounds = 0;
        try (FSDataOutputStream log = files.create(logPath)) {
            for (; !new File(arguments[1]).exists(); rounds++) {
                try (FSDataOutputStream file = files.create(new Path(folder, "" + rounds), false)) {
                    file.write(content(rounds, 30_000));
                }
                log.write(content(rounds, 100));
                log.hflush();
                read(files, folder, choice.nextInt(rounds + 1));
                System.out.println("round " + System.currentTimeMillis());
                Thread.sleep(500);
            }
        }
        try (FSDataInputStream log = files.open(logPath)) {
            for (int number = 0; number < rounds; number++) {
                read(files, folder, number);
                expect(log.readNBytes(100), number, 100);
            }
        }
        System.out.println("whole");
    }
}
