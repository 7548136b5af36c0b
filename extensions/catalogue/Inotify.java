import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.inotify.Event;
import org.apache.hadoop.hdfs.inotify.EventBatch;
import org.apache.hadoop.hdfs.inotify.EventBatchList;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction;
import org.apache.hadoop.security.UserGroupInformation;
import com.google.gson.Gson;

/**
 * Prints the paths that HDFS's edit log touches after a transaction, since only Hadoop's own RPC can ask for them.
 * Each line is JSON. After a line with "gap", some changes will never be told.
 */
class Inotify {
    static final int PATHS_AT_ONCE = 8000;
    static final int SEGMENT_LENGTH = 20_000;

    public static void main(String[] arguments) throws Exception {
        var configuration = new HdfsConfiguration();
        UserGroupInformation.setConfiguration(configuration);
        UserGroupInformation.loginUserFromKeytab(arguments[0], arguments[1]);
        ClientProtocol namenode = ((DistributedFileSystem) FileSystem.get(configuration)).getClient().getNamenode();
        long position = Long.parseLong(arguments[2]);
        while (true) {
            follow(namenode, position);
            position = namenode.getCurrentEditLogTxid();
            tell(position, Set.of(), true);
        }
    }

    /** Returns when the edit log does not go on from the position. */
    static void follow(ClientProtocol namenode, long position) throws Exception {
        long rolledAt = position;
        while (position >= 0) {
            long newest = namenode.getCurrentEditLogTxid();
            if (newest < position) {
                return;
            }
            var paths = new LinkedHashSet<String>();
            // For each read, the NameNode goes through the whole open segment of its log. So read only when there is
            // something new, and keep that segment short.
            if (newest - rolledAt > SEGMENT_LENGTH && !namenode.setSafeMode(SafeModeAction.SAFEMODE_GET, false)) {
                rolledAt = namenode.rollEdits();
            }
            while (position < newest && paths.size() < PATHS_AT_ONCE) {
                EventBatchList edits = namenode.getEditsFromTxid(position + 1);
                if (edits.getLastTxid() < 0) {
                    break; // they are not on disk yet
                }
                if (edits.getFirstTxid() != position + 1) {
                    System.err.println("The NameNode no longer has the edits after " + position + ".");
                    return;
                }
                for (EventBatch batch : edits.getBatches()) {
                    for (Event event : batch.getEvents()) {
                        addPaths(event, paths);
                    }
                }
                position = edits.getLastTxid();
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
