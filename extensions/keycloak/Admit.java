package dms;

import jakarta.ws.rs.core.Response.Status;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.keycloak.broker.oidc.OIDCIdentityProvider;
import org.keycloak.broker.provider.AbstractIdentityProviderMapper;
import org.keycloak.broker.provider.BrokeredIdentityContext;
import org.keycloak.broker.saml.SAMLEndpoint;
import org.keycloak.dom.saml.v2.assertion.AssertionType;
import org.keycloak.dom.saml.v2.assertion.NameIDType;
import org.keycloak.models.FederatedIdentityModel;
import org.keycloak.models.IdentityProviderMapperModel;
import org.keycloak.models.IdentityProviderSyncMode;
import org.keycloak.models.KeycloakSession;
import org.keycloak.models.RealmModel;
import org.keycloak.provider.ProviderConfigProperty;
import org.keycloak.services.ErrorPageException;
import org.keycloak.util.JsonSerialization;

/**
 * Hands each sign-in from the institution to the registrar, and links it to the account that the registrar names.
 * Keycloak then finds a linked user, and never matches one by name or address.
 */
public class Admit extends AbstractIdentityProviderMapper {
    private static final Logger LOG = Logger.getLogger(Admit.class);

    @Override
    public void preprocessFederatedIdentity(
            KeycloakSession session,
            RealmModel realm,
            IdentityProviderMapperModel mapper,
            BrokeredIdentityContext context) {
        var settings = mapper.getConfig();
        Map<?, ?> answer = ask(settings.get("socket"), context);
        var login = context.getAuthenticationSession();
        if (answer.get("refusal") instanceof String refusal) {
            throw new ErrorPageException(session, login, Status.FORBIDDEN, refusal);
        }
        var users = session.users();
        var user = answer.get("name") instanceof String name
                ? users.getUserById(realm, settings.get("prefix") + name)
                : null;
        if (user == null) {
            var apology = "Accounts cannot be opened now. Please try again later.";
            throw new ErrorPageException(session, login, Status.SERVICE_UNAVAILABLE, apology);
        }
        if (Boolean.TRUE.equals(answer.get("ends_logins"))) {
            session.sessions().removeUserSessions(realm, user);
        }
        var alias = context.getIdpConfig().getAlias();
        var link = new FederatedIdentityModel(alias, context.getId(), context.getUsername());
        var holder = users.getUserByFederatedIdentity(realm, link);
        if (holder == null || !holder.getId().equals(user.getId())) {
            if (holder != null) {
                users.removeFederatedIdentity(realm, holder, alias);
            }
            users.removeFederatedIdentity(realm, user, alias);
            users.addFederatedIdentity(realm, user, link);
        }
    }

    private static Map<?, ?> ask(String socket, BrokeredIdentityContext context) {
        try (var registrar = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            Channels.newOutputStream(registrar).write(JsonSerialization.writeValueAsBytes(described(context)));
            registrar.shutdownOutput();
            return JsonSerialization.readValue(Channels.newInputStream(registrar).readAllBytes(), Map.class);
        } catch (IOException error) {
            LOG.errorf("The registrar does not answer: %s", error);
            return Map.of();
        }
    }

    private static Map<String, Object> described(BrokeredIdentityContext context) {
        var data = context.getContextData();
        var claims = new HashMap<Object, Object>();
        var signIn = new HashMap<String, Object>(Map.of("claims", claims, "subject", context.getId()));
        signIn.put("tokens", data.getOrDefault(OIDCIdentityProvider.FEDERATED_ACCESS_TOKEN_RESPONSE, Map.of()));
        for (var source : List.of(OIDCIdentityProvider.USER_INFO, OIDCIdentityProvider.VALIDATED_ID_TOKEN)) {
            if (data.get(source) != null) {
                Map<?, ?> found = JsonSerialization.mapper.convertValue(data.get(source), Map.class);
                claims.putAll(found);
            }
        }
        if (data.get(SAMLEndpoint.SAML_ASSERTION) instanceof AssertionType assertion) {
            addAttributes(assertion, claims);
            if (assertion.getSubject().getSubType().getBaseID() instanceof NameIDType id
                    && String.valueOf(id.getFormat()).endsWith(":transient")) {
                signIn.put("subject", null);
            }
        }
        return signIn;
    }

    private static void addAttributes(AssertionType assertion, Map<Object, Object> claims) {
        for (var statement : assertion.getAttributeStatements()) {
            for (var choice : statement.getAttributes()) {
                var attribute = choice.getAttribute();
                var values = attribute.getAttributeValue().stream()
                        .filter(Objects::nonNull)
                        .map(value -> value instanceof NameIDType id ? id.getValue() : value.toString())
                        .toList();
                for (var name : new String[] {attribute.getName(), attribute.getFriendlyName()}) {
                    if (name != null) { // some providers repeat the attribute for each value
                        var known = (List<?>) claims.getOrDefault(name, List.of());
                        claims.put(name, Stream.concat(known.stream(), values.stream()).toList());
                    }
                }
            }
        }
    }

    @Override
    public String getId() {
        return "dms-admit";
    }

    @Override
    public String[] getCompatibleProviders() {
        return new String[] {ANY_PROVIDER};
    }

    @Override
    public boolean supportsSyncMode(IdentityProviderSyncMode mode) {
        return true;
    }

    @Override
    public String getDisplayCategory() {
        return "Preprocessor";
    }

    @Override
    public String getDisplayType() {
        return "dmsctl's registrar";
    }

    @Override
    public String getHelpText() {
        return "Opens and finds the accounts of the institution's people.";
    }

    @Override
    public List<ProviderConfigProperty> getConfigProperties() {
        return List.of();
    }
}
