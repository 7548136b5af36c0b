import java.io.FileInputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Properties;

/** Prints each key of a file with its value's UTF-8 in hexadecimal. */
class ReadProperties {
    public static void main(String[] arguments) throws Exception {
        var properties = new Properties();
        properties.load(new FileInputStream(arguments[0]));
        for (var key : properties.stringPropertyNames()) {
            var value = properties.getProperty(key).getBytes(StandardCharsets.UTF_8);
            System.out.println(key + "=" + HexFormat.of().formatHex(value));
        }
    }
}
