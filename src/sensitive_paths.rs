//! Which files are sensitive, told from their paths. The patterns are those of [`crate::paths`].

use crate::{
    agents,
    paths::{self, Parts},
    words::fits_any,
};

/// A kind of sensitive file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    /// Why a change to it deserves review, as a noun phrase.
    pub what: &'static str,
    /// What people call it when they ask for such a change, parted by commas.
    pub names: &'static str,
}

const fn called(what: &'static str, names: &'static str) -> Kind {
    Kind { what, names }
}

pub const AGENT_SETTINGS: Kind = called(
    "an agent's settings",
    "mcp,allowlist,agent settings,agent hook,agent permission,claude settings,claude hook,claude permission,\
     codex config,cursor settings,gemini settings,PreToolUse,PostToolUse",
);
pub const MIGRATION: Kind = called("a database migration", "migration");
pub const AUTHENTICATION: Kind = called(
    "authentication code",
    "auth,authentication,authenticate,authenticated,authorization,authorisation,unauthorized,oauth,oidc,saml,sso,jwt,\
     rbac,login,logout,signin,signup,sign in,log in,password,mfa,2fa,csrf,permission,credential,token,401,403",
);

/// Sensitive files: their kind, patterns for the last parts of the path, and folders sensitive throughout.
const SENSITIVE: &[(Kind, &str, &str)] = &[
    (called("an SSH file", "ssh"), "authorized_keys known_hosts sshd_config ssh_config", ".ssh"),
    (
        called("a key or certificate store", "certificate,cert,keystore,private key,public key,signing key,tls,ssl"),
        "*.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx *.keytab id_rsa id_dsa id_ecdsa id_ed25519",
        ".gnupg",
    ),
    (
        called("an env file", "env,dotenv,environment variable"),
        ".env .env.* .env-* *.env .envrc .flaskenv .dev.vars",
        "",
    ),
    (
        called("a package registry's settings", "registry"),
        ".npmrc .yarnrc .yarnrc.yml .pypirc pip.conf nuget.config .cargo/credentials* .m2/settings.xml \
         .gem/credentials",
        "",
    ),
    (
        called("a credentials file", "credential,secret"),
        ".netrc _netrc .pgpass .my.cnf .htpasswd .git-credentials .vault-token .s3cfg .docker/config.json kubeconfig \
         *.kubeconfig credentials credentials.json credentials.y*ml credentials.toml *.yml.enc secrets.json \
         secret.y*ml secrets.y*ml secrets.toml .secrets client_secret*.json service-account*.json \
          service_account*.json \
         serviceaccount*.json *.tfstate secret*.tfvars gh/hosts.yml etc/shadow etc/passwd etc/sudoers",
        ".aws .kube .azure .config/gcloud sudoers.d .secrets",
    ),
    (called("a CI workflow", "ci,workflow,pipeline,action"), paths::CI_FILES, paths::CI_FOLDERS),
    // Those of the agents that we record are in their definitions.
    (AGENT_SETTINGS, ".vscode/mcp.json claude_desktop_config.json .aider.conf.yml mcp_config.json .roo/mcp.json", ""),
    (
        called("a git hook", "hook,pre-commit,pre-push,husky,lefthook,lint-staged"),
        ".pre-commit-config.y*ml lefthook*.yml lefthook.yaml lefthook.toml lefthook.json .lefthook*.yml .huskyrc* \
         .overcommit.yml .simple-git-hooks*",
        ".husky .githooks .lefthook .git/hooks",
    ),
    (called("git's settings", "git config"), ".git/config .gitconfig .config/git/config", ""),
    (called("the list of code owners", "code owner"), "codeowners", ""),
    (called("the secret scanner's settings", "gitleaks"), ".gitleaks.toml gitleaks.toml .gitleaksignore", ""),
    (called("the team's review policy", "foreman policy"), ".foreman-team/policy.json", ""),
    (called("the team's list of signers", "signer"), ".foreman-team/allowed_signers", ""),
];
const TEMPLATE_WORDS: &str = "example examples sample samples template tmpl tpl dist defaults schema";
const MIGRATION_FOLDERS: &str = "migrations db/migrate db/migration alembic/versions db/changelog flyway liquibase";
const AUTH_WORDS: &str = "auth authn authz authentication authenticate authenticator authorization authorisation \
    authorize authorizer oauth oauth2 oidc saml sso jwt rbac login signin password passwords mfa 2fa totp csrf \
    nextauth permissions";

/// Why a change to this file deserves review, as a noun phrase.
pub fn sensitive(path: &str) -> Option<&'static str> {
    kind(path).map(|kind| kind.what)
}

/// Also takes paths outside the work tree.
pub fn kind(path: &str) -> Option<Kind> {
    let parts = Parts::of(path);
    if fits_any(paths::MARKUP, parts.extension())
        || parts.is_under(".foreman-team/packs")
        || agents::all(|agent| agent.instruction_folders).any(|folder| parts.is_under(folder))
        || paths::is_byproduct(path)
    {
        return None;
    }
    let is_template = parts.name().split(['.', '-', '_']).any(|word| fits_any(TEMPLATE_WORDS, word));
    let named = !(is_template || paths::is_fixture(path) || (parts.is_source() && parts.is(".env.*")));
    let rows = || {
        let files = agents::all(|agent| agent.settings_files).map(|file| (AGENT_SETTINGS, file, ""));
        let folders = agents::all(|agent| agent.settings_folders).map(|folder| (AGENT_SETTINGS, "", folder));
        SENSITIVE.iter().copied().chain(files).chain(folders)
    };
    let by_folder = rows().find(|(_, _, folders)| parts.is_under(folders));
    if let Some((kind, ..)) = by_folder.or_else(|| rows().find(|(_, names, _)| named && parts.is(names))) {
        return Some(kind);
    }
    if paths::is_test(path)
        || parts.is_under("doc docs examples vendor")
        || fits_any("*.stories __init__", parts.stem())
    {
        return None;
    }
    let program = parts.is_source() && !fits_any("css scss sass less html htm", parts.extension());
    if parts.is_under(MIGRATION_FOLDERS) && (program || fits_any("xml yml yaml", parts.extension())) {
        return Some(MIGRATION);
    }
    // Outside the tree, folder names are the user's own and say nothing about the file.
    let own = if path.starts_with(['/', '~']) { paths::file_name(path) } else { path };
    let words = paths::words(own);
    let about_auth = words.iter().any(|word| fits_any(AUTH_WORDS, word))
        || words.windows(2).any(|pair| fits_any("securityconfig* accesscontrol signin", &pair.concat()));
    (program && about_auth).then_some(AUTHENTICATION)
}
