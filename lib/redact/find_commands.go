package redact

// A command says where some programs take a secret. Flags that are named for a credential, such as --password, need no
// entry.
type command struct {
	// programs are the words that start it, in lower case. A subcommand will do.
	programs string
	// verbs, if set, holds words of which one must be the next.
	verbs wordList
	// when, if set, holds words of which one must come after the program.
	when wordList
	// flags are followed by the secret. A one-letter flag may also be joined to it, or end a group such as -su. A
	// flag of Windows may have a colon before it, and a plain word will do as a flag.
	flags wordList
	// joined are flags that take the secret only when joined to it: mysql -pSECRET.
	joined wordList
	// until, if set, holds words at which another program's arguments start.
	until wordList
	// operand, if set, is which of the arguments that are no flags is the secret. It counts from the verb.
	operand int
	part    part
	// unsure means that the argument has other uses, so it must look like a secret.
	unsure bool
}

// The values of operand that are no count.
const (
	lastOperand = -1
	anyOperand  = -2
)

// A part is which part of an argument is the secret.
type part uint8

const (
	wholeArgument part = iota
	afterColon         // user:SECRET
	afterEquals        // name=SECRET
	afterPercent       // user%SECRET
	afterSlash         // user/SECRET@host
	afterPassTag       // pass:SECRET
	afterArrow         // >SECRET
	cookieValues       // a=SECRET; b=SECRET
	pipedText          // all of it, if the next command is one of the secretReaders
)

const (
	mysqlPrograms = "mysql mysqldump mysqladmin mysqlimport mysqlsh mysqlcheck mysqlpump mariadb mariadb-dump " +
		"mariadb-admin"
	mongoPrograms = "mongo mongosh mongodump mongorestore mongoexport mongoimport"
	ldapPrograms  = "ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami"
	secretStores  = "secret secrets secrets:set user-secrets"

	storeVerbs wordList = "set create put add update"
)

var commands = [...]command{
	// HTTP and file transfer
	{programs: "curl", flags: "-u -U --user --proxy-user -E --cert", part: afterColon},
	{programs: "curl", flags: "-b", part: cookieValues},
	{programs: "http https xh", flags: "-a --auth", part: afterColon},
	{programs: "http https xh", flags: "-a", when: "bearer"},
	{programs: "ab", flags: "-A", part: afterColon},
	{programs: "lftp", flags: "-u", part: afterColon},
	{programs: "smbclient rpcclient smbget", flags: "-U --user", part: afterPercent},
	{programs: "snmpwalk snmpget", flags: "-A -X"},
	{programs: "sshpass", flags: "-p", until: "ssh scp sftp rsync ssh-copy-id"},
	{programs: "ncftp ncftpget ncftpput rdesktop psexec smbmap evil-winrm racadm", flags: "-p"},
	{programs: "xfreerdp signtool schtasks", flags: "/p /rp"},
	{programs: "winexe", flags: "-U", part: afterPercent},
	{programs: "nmcli", flags: "password wifi-sec.psk"},
	{programs: "plink pscp putty", flags: "-pw"},

	// Databases and brokers
	{programs: mysqlPrograms + " 7z 7za rar unrar", joined: "-p -hp"},
	{programs: "mysqladmin", when: "password", operand: 1},
	{programs: mongoPrograms + " cqlsh cypher-shell couchbase-cli rabbitmqadmin", flags: "-p"},
	{programs: "mycli supabase beeline hdbsql", flags: "-p"},
	{programs: "db2", flags: "using USING", when: "connect attach"},
	{programs: "vsql", flags: "-w"},
	{programs: "nzsql", flags: "-pw"},
	{programs: "setuser", operand: anyOperand, part: afterArrow},
	{programs: "auth-pass", operand: 2},
	{programs: "redis-cli valkey-cli keydb-cli redis-benchmark", flags: "-a --pass"},
	{programs: "redis-cli valkey-cli", when: "auth", operand: lastOperand},
	{programs: "sqlcmd mssql-cli bcp osql isql tsql mosquitto_pub mosquitto_sub ipmitool zip unzip", flags: "-P"},
	{programs: "sqlplus sqlcl expdp impdp sqlldr rman", operand: anyOperand, part: afterSlash},
	{programs: "add_user change_password authenticate_user wpa_passphrase", operand: 2},
	{programs: "etcdctl", flags: "--user", part: afterColon},
	{programs: ldapPrograms, flags: "-w"},
	{programs: "ldappasswd slappasswd", flags: "-s"},

	// Logins: docker login, helm registry login, az login, oc login and the like
	{programs: "login", flags: "-p"},
	{programs: "login", operand: 1, unsure: true},
	{programs: "snyk cf", verbs: "auth", operand: lastOperand, unsure: true},
	{programs: "poetry composer bundle", verbs: "config", operand: lastOperand, unsure: true},
	{programs: "mc", verbs: "alias", operand: lastOperand, unsure: true},
	{programs: "vault", when: "unseal", operand: 1, unsure: true},
	{programs: "twine", flags: "-p"},
	{programs: "nuget choco", flags: "-k"},
	{programs: "doctl vercel flyctl codecov influx", flags: "-t", unsure: true},
	{programs: "-u --user --username", flags: "-p -P", unsure: true},
	{programs: "-u --user --auth --creds", flags: "-u --user --auth --creds", part: afterColon, unsure: true},

	// Keys and accounts
	{programs: "openssl", flags: "-pass -passin -passout -password", part: afterPassTag},
	{programs: "openssl", flags: "-k -K -hmac"},
	{programs: "openssl", verbs: "passwd", operand: lastOperand},
	{programs: "ssh-keygen", flags: "-N -P"},
	{programs: "htpasswd", when: "-b -bc -cb -nb -bn -nbb -bbn -bbc -cbb -bcb -bnb -bb -bm", operand: lastOperand},
	{programs: "mkpasswd mosquitto_passwd", operand: lastOperand, unsure: true},
	{programs: "useradd usermod unlock-keychain create-keychain", flags: "-p"},
	{programs: "add-generic-password add-internet-password", flags: "-w"},
	{programs: "security", verbs: "import", flags: "-P"},
	{programs: "net", verbs: "user", operand: 2, unsure: true},
	{programs: "net", verbs: "use", operand: lastOperand, unsure: true},
	{programs: "-storepasswd", operand: 1},
	{programs: "ansible-vault", verbs: "encrypt_string", operand: 1},
	{programs: "rclone", verbs: "obscure", operand: 1},
	{programs: "rclone", verbs: "config", flags: "pass"},
	{programs: "hash-password", flags: "--plaintext -p"},
	{programs: "pdftotext", flags: "-upw -opw"},
	{programs: "networksetup", when: "-setairportnetwork", operand: 3},
	{programs: "convertto-securestring", operand: 1},

	// Stores of secrets: gh secret set, kubectl create secret, fly secrets set, aws ssm put-parameter and the like
	{programs: secretStores, verbs: storeVerbs, flags: "-b --body --value"},
	{programs: secretStores, verbs: "set", operand: 2, unsure: true},
	{programs: secretStores, verbs: "set", operand: anyOperand, part: afterEquals},
	{programs: "secret", flags: "--from-literal", part: afterEquals},
	{programs: "vault", when: "put patch", operand: anyOperand, part: afterEquals},
	{programs: "put-parameter", when: "securestring", flags: "--value"},
	{programs: "put-secret", flags: "--string-value"},
	{programs: "chamber credstash", verbs: "write put", operand: lastOperand},
	{programs: "pulumi", when: "--secret", operand: lastOperand},

	{programs: "echo printf", operand: lastOperand, part: pipedText},
}

// secretReaders read a secret from their input. A command is one if it has a word of each list.
var secretReaders = [...][2]wordList{
	{"--password-stdin --with-token --with-api-key --passphrase-fd --token-stdin --password-from-stdin"},
	{"chpasswd passwd smbpasswd kinit vncpasswd cryptsetup login ssh-add"},
	{"sudo", "-S -kS -Sk"},
	{"htpasswd", "-i -ci -ic -ni"},
	{"secret secrets env keyring", storeVerbs},
	{"secret-tool", "store"},
	{"pass gopass", "insert"},
}
