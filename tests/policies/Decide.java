import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Set;
import org.apache.ranger.authorization.hadoop.config.RangerPluginConfig;
import org.apache.ranger.authorization.utils.JsonUtils;
import org.apache.ranger.plugin.policyengine.RangerAccessRequestImpl;
import org.apache.ranger.plugin.policyengine.RangerAccessResourceImpl;
import org.apache.ranger.plugin.policyengine.RangerPolicyEngineOptions;
import org.apache.ranger.plugin.service.RangerBasePlugin;
import org.apache.ranger.plugin.util.ServicePolicies;

/** Reads a plugin's download as one line of JSON, then one request a line, and answers each with true or false. */
public class Decide {
    record Request(String user, String groups, String access, String path, String owner) {
        static Request of(String line) {
            var fields = line.split("\t");
            return new Request(fields[0], fields[1], fields[2], fields[3], fields[4]);
        }

        boolean passes(RangerBasePlugin engine) {
            var file = new HashMap<String, Object>();
            file.put("path", path);
            var resource = new RangerAccessResourceImpl(file, owner);
            var asked = new RangerAccessRequestImpl(resource, access, user, Set.of(groups.split(",")), null);
            return engine.isAccessAllowed(asked).getIsAllowed();
        }
    }

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var download = JsonUtils.jsonToObject(input.readLine(), ServicePolicies.class);
        var offline = new RangerPolicyEngineOptions();
        offline.disablePolicyRefresher = true;
        offline.disableTagRetriever = true;
        offline.disableUserStoreRetriever = true;
        var settings = new RangerPluginConfig("hdfs", download.getServiceName(), "tests", null, null, offline);
        var engine = new RangerBasePlugin(settings, download, null, null);
        input.lines().map(Request::of).forEach(request -> System.out.println(request.passes(engine)));
        System.exit(0);
    }
}
