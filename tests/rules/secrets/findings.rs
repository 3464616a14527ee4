//! What is an alarm, and what only looks like one.

use git_foreman::secrets::{Allowlist, Secret, added};

use super::{armored, fill, kinds};

/// The `path | text` lines that do not give `count` findings.
fn exceptions(cases: &str, count: usize) -> Vec<&str> {
    let is_wrong = |case: &&str| {
        let (path, text) = case.trim().split_once(" | ").unwrap();
        kinds(path, &fill(&text.replace('⏎', "\n"), 7)).len() != count
    };
    cases.lines().filter(is_wrong).collect()
}

#[test]
fn named_secrets_are_found() {
    let cases = r#"a.py | API_KEY = "‹a32›"
        a.py | aws_secret_access_key = '‹a20›/‹a19›'
        a.py | SECRET_KEY = 'django-insecure-‹h12›!k#‹h12›(z&‹h12›'
        a.py | connect(user="bob", password="Tr0ub4dor&3x")
        a.js | const apiSecret =⏎  "+‹a39›";
        a.js | const PRIVATE_KEY = "0x‹h64›";
        a.py | SECRET_KEY = "‹a20›%s$(‹a26›"
        a.py | token: str = "‹h40›"
        a.py | key = os.getenv("API_KEY", "‹h32›")
        a.js | const secret = process.env.JWT_SECRET || '‹a32›';
        a.js | headers: { Authorization: "Bearer ‹a40›" }
        a.js | { "clientSecret":"‹a32›" }
        a.go | var dbPassword string = "‹a14›9"
        a.go | dsn := "app:‹a18›@tcp(db.corp.io:3306)/x"
        a.rs | const AUTH_TOKEN: &str = "‹h32›";
        a.php | define('DB_PASSWORD', 'Winter2024!');
        a.rb | :password => 'k8#Lm2$vQz'
        A.java | source.setPassword("k8#Lm2$vQz");
        A.cs | var c = "Server=db;User Id=sa;Password=k8#Lm2vQz;";
        a.c | #define API_KEY "‹a32›"
        a.xml | <password>k8#Lm2vQz</password>
        a.config | <add key="ApiKey" value="‹h32›" />
        a.yml | password: k8#Lm2vQz
        a.yml | - name: DB_PASSWORD⏎  value: k8Lm2vQz77
        a.properties | spring.datasource.password=k8Lm2vQz77
        .env | TWILIO_AUTH_TOKEN=‹h32›
        .env | DISCORD_TOKEN=‹a26›.‹a6›.‹a38›
        .env | HEROKU_API_KEY=‹h8›-‹h4›-‹h4›-‹h4›-‹h12›
        .npmrc | //registry.npmjs.org/:_authToken=‹h8›-‹h4›-‹h4›-‹h4›-‹h12›
        Dockerfile | ENV API_TOKEN ‹a32›
        a.py | client = Client("AC‹h32›", "‹h32›")
        a.sh | mysql -u root -pk8Lm2vQz77 app
        a.sql | CREATE USER a IDENTIFIED BY 'k8Lm2vQz77';
        a.py | url = "postgres://app:sunflower9@db.corp.io/x"
        a.py | url = "redis://:‹a24›@cache:6379"
        README.md | export GH=ghp_‹a36›
        tests/a.py | token = "ghp_‹a36›""#;
    assert_eq!(exceptions(cases, 1), [""; 0]);
}

#[test]
fn look_alikes_are_quiet() {
    let cases = r#"a.py | API_KEY = "your-api-key-here"
        a.py | API_KEY = os.environ["API_KEY"]
        a.py | password = getpass("Password: ")
        a.py | password = hashed_password2
        a.py | password = "password123"
        a.py | PASSWORD = "DB_PASSWORD"
        a.py | secret = "my-app/prod/db-credentials"
        a.py | password = "$2b$12$‹a53›"
        a.py | token = "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
        a.py | key = "AKIA‹u9›EXAMPLE"
        a.py | cache_key = "‹h32›"
        a.py | next_page_token = "‹a40›"
        a.py | token = "‹h8›-‹h4›-‹h4›-‹h4›-‹h12›"
        a.py | url = f"postgres://{user}:{password}@{host}/db"
        a.py | url = "postgres://postgres:postgres@localhost:5432/db"
        a.py | url = "https://user:pass@proxy.corp.io"
        a.py | dsn = "https://‹h32›@o1.ingest.sentry.io/1"
        a.py | name = "sk-learn-is-a-library-for-machine-learning-in-python"
        a.js | STRIPE_KEY = "pk_live_‹a24›"
        a.js | const NEXT_PUBLIC_API_KEY = "‹a32›"
        a.js | const tokenAddress = "0x‹h40›", token = "0x‹h40›"
        a.js | password: "Password must have 8 characters!"
        a.js | const PASSWORD = "^(?=.*[A-Z])(?=.*\\d).{8,}$"
        a.js | secret: "base64EncodedSha256HmacSecret"
        a.js | const ACCESS_TOKEN = "oauth2AccessTokenV2"
        a.js | img = "data:image/png;base64,‹a90›/AKIA‹u16›+‹a90›"
        a.yml | password: ${{ secrets.DB_PASSWORD }}
        a.yml | POSTGRES_PASSWORD: postgres
        a.yml | SA_PASSWORD: "YourStrong!Passw0rd"
        a.yml | password: "{{ vault_db_password }}"
        a.yml | key: ‹h40›
        a.json | "Resource": "arn:aws:secretsmanager:*:*:secret:MyDatabase1-‹h6›"
        a.json | "AWS::SecretsManager::Secret": "‹h16›"
        a.json | "AWS::ApiGateway::ApiKey": "‹h16›"
        a.txt | faster than two-pass memchr2+SWAR code
        a.py | password = "P@55w0rd!"
        a.rs | parse("http://user:p%40ss%3Aword@example.com/path")
        a.yml | existingSecret: postgres-15-credentials
        .env.example | SECRET_KEY=<generate-with-openssl>
        Cargo.lock | checksum = "‹h64›"
        package-lock.json | "integrity": "sha512-‹a86›=="
        tests/test_login.py | login(password="Tr0ub4dor&3x")
        a.c | POWER_PW("AUX_USBC1", &domains), POWER_PW("dpio-tx-b-01", &lanes)
        a.dtsi | CPU_PW20: cpu-pw20 {
        a.c | #define ZERO_KEY "\x00\x00\x00\x00\x00\x00\x00\x00"
        a.py | ACCOUNT = "AC‹h32›"
        a.crt | ‹a64›⏎EAAA‹a60›⏎‹a64›
        a.txt | ssh-ed25519 ‹a68› me@host"#;
    assert_eq!(exceptions(cases, 0), [""; 0]);
}

#[test]
fn private_keys_need_a_body() {
    let body = fill("‹a64›\n‹a64›\n‹a10›==", 1);
    for label in ["RSA PRIVATE KEY", "PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        for newline in ["\n", "\r\n", "\\n", "\\\\n", "\n    ", "\\n\" +\n  \"", " ", "\n# "] {
            assert_eq!(kinds("a", &armored(label, &body, newline)), ["private key"], "{label} {newline:?}");
        }
        for body in ["", "...", "<your key>", "${KEY}", &fill("‹a64›\n...", 1)] {
            assert_eq!(kinds("a", &armored(label, body, "\n")), [""; 0], "{body}");
        }
    }
    assert_eq!(kinds("a", &armored("PUBLIC KEY", &body, "\n")), [""; 0]);
    assert_eq!(kinds("a.ppk", &fill("Private-Lines: 1\n‹a48›\nPrivate-MAC: ‹h64›", 1)), ["private key"]);
}

#[test]
fn only_new_secrets_count() {
    let (old, new) = (fill("ghp_‹a36›", 1), fill("ghp_‹a36›", 2));
    let after = format!("\nmoved = '{old}'\nb = '{new}'\n");
    let found = added("a.py", old.as_bytes(), after.as_bytes(), &Allowlist::default());
    assert_eq!(found, [Secret { kind: "GitHub token", line: 3 }]);
}

#[test]
fn a_key_is_the_same_when_indented_and_new_when_any_line_is() {
    let key = |seed, newline| armored("PRIVATE KEY", &(fill("‹a64›\n", 1) + &fill("‹a64›", seed)), newline);
    let count = |after: String| added("a", key(2, "\n").as_bytes(), after.as_bytes(), &Allowlist::default()).len();
    assert_eq!((count(key(2, "\r\n  ")), count(key(3, "\n"))), (0, 1));
}

#[test]
fn size_and_encoding_hide_nothing_but_binaries_are_skipped() {
    let text = "let a = 1;\n".repeat(100_000) + &fill("ghp_‹a36›", 1);
    let lines =
        |content: &[u8]| added("a", b"", content, &Allowlist::default()).iter().map(|s| s.line).collect::<Vec<_>>();
    assert_eq!(lines(text.as_bytes()), [100_001]);
    let short = fill("\u{feff}é\nghp_‹a36›", 1);
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(lines(&short.encode_utf16().flat_map(order).collect::<Vec<_>>()), [2]);
    }
    assert_eq!(lines(format!("\0{short}").as_bytes()), [0; 0]);
}
