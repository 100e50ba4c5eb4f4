-- A dump of what a class's server wrote in format 1. served.json has what it read back.
BEGIN TRANSACTION;
CREATE TABLE activity (
            person TEXT NOT NULL, course TEXT NOT NULL, exercise TEXT NOT NULL, effort TEXT NOT NULL,
            PRIMARY KEY (person, course, exercise));
INSERT INTO "activity" VALUES('43f06750f76e07b2',':built-in','leap-year','{"active_at":1798717436.0492413,"is_solved":true,"passed":8,"total":8,"best":8,"failures":0,"failing_since":1798717435.0252726,"check_mistake":null,"run_mistake":null}');
CREATE TABLE class (url TEXT NOT NULL);
INSERT INTO "class" VALUES('http://127.0.0.1:41599');
CREATE TABLE people (
            key TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, is_teacher INTEGER NOT NULL,
            link_hash TEXT UNIQUE);
INSERT INTO "people" VALUES('43a51288cda2bb65','','Teacher',1,'53a0de42e878e2cca022233b806885652ea88caaea2eba543e8c5b5ce2be62f6');
INSERT INTO "people" VALUES('43f06750f76e07b2','s1','Ada',0,'05539918c0c9d526264c16c227f6993404bf0725eee7fd313809d4f58937b9f2');
INSERT INTO "people" VALUES('f38119315a232c66','s2','Kurt Gödel',0,'3729a276d6ffdb604873cd308cefaa17c9bbc2c6969cbbac682771fb2d643373');
INSERT INTO "people" VALUES('4834562abc0671da','s3','Eve',0,NULL);
COMMIT;
PRAGMA user_version = 1;
