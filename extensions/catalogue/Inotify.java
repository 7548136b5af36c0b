import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.inotify.Event;
import org.apache.hadoop.hdfs.inotify.EventBatch;
import org.apache.hadoop.hdfs.inotify.MissingEventsException;
import org.apache.hadoop.security.UserGroupInformation;
import com.google.gson.Gson;

/**
 * Prints the paths that HDFS's edit log touches after a transaction, since only Hadoop's own RPC can ask for them.
 * Each line is JSON. After a line with "gap", some changes will never be told.
 */
class Inotify {
    static final int PATHS_AT_ONCE = 8000;

    public static void main(String[] arguments) throws Exception {
        var configuration = new HdfsConfiguration();
        UserGroupInformation.setConfiguration(configuration);
        UserGroupInformation.loginUserFromKeytab(arguments[0], arguments[1]);
        DFSClient client = ((DistributedFileSystem) FileSystem.get(configuration)).getClient();
        long position = Long.parseLong(arguments[2]);
        while (true) {
            if (position >= 0 && position <= client.getNamenode().getCurrentEditLogTxid()) {
                try {
                    follow(client, position);
                } catch (MissingEventsException purged) {
                    System.err.println(purged);
                }
            }
            position = client.getNamenode().getCurrentEditLogTxid();
            tell(position, Set.of(), true);
        }
    }

    static void follow(DFSClient client, long position) throws Exception {
        var stream = client.getInotifyEventStream(position);
        while (true) {
            var paths = new LinkedHashSet<String>();
            EventBatch batch;
            while (paths.size() < PATHS_AT_ONCE && (batch = stream.poll()) != null) {
                position = batch.getTxid();
                for (Event event : batch.getEvents()) {
                    addPaths(event, paths);
                }
            }
            tell(position, paths, false);
            if (paths.size() < PATHS_AT_ONCE) {
                Thread.sleep(1000);
            }
        }
    }

    /** A file that is created or appended to counts when it is closed. */
    static void addPaths(Event event, Set<String> paths) {
        switch (event.getEventType()) {
            case CLOSE:
                paths.add(((Event.CloseEvent) event).getPath());
                break;
            case UNLINK:
                paths.add(((Event.UnlinkEvent) event).getPath());
                break;
            case TRUNCATE:
                paths.add(((Event.TruncateEvent) event).getPath());
                break;
            case RENAME:
                paths.add(((Event.RenameEvent) event).getSrcPath());
                paths.add(((Event.RenameEvent) event).getDstPath());
                break;
            case METADATA:
                var update = (Event.MetadataUpdateEvent) event;
                if (update.getOwnerName() != null || update.getMtime() > 0) {
                    paths.add(update.getPath());
                }
        }
    }

    static void tell(long position, Set<String> paths, boolean gap) {
        var news = Map.of("position", position, "paths", paths, "gap", gap, "more", paths.size() >= PATHS_AT_ONCE);
        System.out.println(new Gson().toJson(news));
    }
}
