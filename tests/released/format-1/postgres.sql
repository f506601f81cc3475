SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL,
    action character varying(128) NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.book_entries (
    order_id bigint NOT NULL,
    shard integer NOT NULL,
    version bigint NOT NULL,
    standing bytea NOT NULL
);
CREATE TABLE public.distributors (
    id integer NOT NULL,
    profile bytea NOT NULL,
    feed bigint NOT NULL,
    live_orders bigint NOT NULL
);
CREATE TABLE public.meta (
    name character varying(128) NOT NULL,
    version bigint NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.nodes (
    id bytea NOT NULL,
    at bigint NOT NULL,
    draining boolean NOT NULL,
    report text NOT NULL
);
CREATE TABLE public.open_holds (
    order_id bigint NOT NULL,
    id character varying(128) NOT NULL,
    home integer NOT NULL,
    supplier character varying(128) NOT NULL,
    version integer NOT NULL,
    waiting_since bigint
);
CREATE TABLE public.order_events (
    order_id bigint NOT NULL,
    slot integer NOT NULL,
    seq integer NOT NULL,
    at bigint NOT NULL,
    kind character varying(128) NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.orders (
    id bigint NOT NULL,
    distributor integer NOT NULL,
    reference bytea NOT NULL,
    fingerprint bytea NOT NULL,
    spec text NOT NULL,
    passengers bytea NOT NULL,
    state character varying(128) NOT NULL,
    version integer NOT NULL,
    progress text NOT NULL,
    home integer NOT NULL,
    due_at bigint NOT NULL,
    notes integer NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.outbox (
    distributor integer NOT NULL,
    seq bigint NOT NULL,
    order_id bigint NOT NULL,
    home integer NOT NULL,
    body bytea NOT NULL,
    queued_at bigint NOT NULL,
    attempts integer NOT NULL,
    next_at bigint,
    failed_at bigint,
    last_error text NOT NULL
);
CREATE TABLE public.seaql_migrations (
    version character varying NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE public.shard_notes (
    id integer NOT NULL,
    routes bytea NOT NULL,
    copy text NOT NULL
);
CREATE TABLE public.shards (
    id integer NOT NULL,
    version bigint NOT NULL,
    epoch bigint NOT NULL,
    owner character varying(128) NOT NULL
);
COPY public.audit (id, at, actor, action, detail) FROM stdin;
1	1798328400808	admin (127.0.0.1)	distributor.created	春运🚄
2	1798328402530	admin (127.0.0.1)	frequency.changed	{"period_ms":null,"overrides":[{"from":"BJP","to":"SHH","period_ms":900}],"paused":{"polling":false,"booking":true,"suppliers":[]}}
\.
COPY public.book_entries (order_id, shard, version, standing) FROM stdin;
1798328400833001	223	1	\\x010001424a50534848424a5053484801a2c5020287188ba81f04000104424a50564e5042585046545003534848414f48534e4802030b02070b01872801a80ad0050180b8bcf6d96801c0a90700000000
1798328400854001	223	3	\\x0102
1798328400917001	223	6	\\x0102
1798328401226001	223	9	\\x0102
1798328401496001	223	12	\\x0102
1798328401620001	223	15	\\x0102
1798328402029001	223	17	\\x010001424a50534848564e50414f4801a2c50201870800010101564e5001414f4801040000000000000001424a50534848a2c5028708564e50414f480400
1798328402236001	223	19	\\x0101a2c5028708564e50414f480401
\.
COPY public.distributors (id, profile, feed, live_orders) FROM stdin;
1	\\x1e55803433b6ef0db6bbafbc5f9bfdd48a0464f214362e398940b6e3ce45e882488f6967cd6d25ee3e5cf37f86da84d0ee03cd9e675db69f8b700c3a9912341117375e29faddaab7c42dc6322b449283d353352e2785e38d3d0859f4582e7ac4af814ee9625d53ad60546259d983ca8e65f8ad3726ad7bd96d901f1534d01f43beb8d041afdd9fe8a686b6aa08c09ecdfd62d5092529115f512f667cbb95c3eaddd5f4d8f437c1b6e3a9866f282177075fcfbf2f4a5fe84aaebf3aefad77b5aa41f1939c9eb822ff282e287f1f6555cf73e6ff24a28b9f919eaaaa3eaff8c1c6336361020a472be73796351449c4786a5e265c53a11c546d01261d63fcbf2fbc40c0ec48f5058133e0622329	1798328402185000	6
\.
COPY public.meta (name, version, value) FROM stdin;
assignment	0	
incidents	0	
identity	1	{"id":"5deb6e3e0fd0","shards":256,"data_key":"c153120c353c06784156e8cc8f5b83c221cc7ed7d05cd097e77ea5033d41f03c88a9507b2ed0d1352836f62d5afc4205d7c6bcfe7f967a654825b0ff"}
generation	1	
stations	1798328400651	var station_names ='@bjn|北京南|VNP|beijingnan|bjn|0|0000|北京|||@bj|北京|BJP|beijing|bj|1|0000|北京|||@bjx|北京西|BXP|beijingxi|bjx|2|0000|北京|||@bjft|北京丰台|FTP|beijingfengtai|bjft|3|0000|北京|||@shhq|上海虹桥|AOH|shanghaihongqiao|shhq|4|0000|上海|||@sh|上海|SHH|shanghai|sh|5|0000|上海|||@shn|上海南|SNH|shanghainan|shn|6|0000|上海|||@gzn|广州南|IZQ|guangzhounan|gzn|7|0000|广州|||@gz|广州|GZQ|guangzhou|gz|8|0000|广州|||@szb|深圳北|IOQ|shenzhenbei|szb|9|0000|深圳|||@sz|深圳|SZQ|shenzhen|sz|10|0000|深圳|||@wh|武汉|WHN|wuhan|wh|11|0000|武汉|||@hk|汉口|HKN|hankou|hk|12|0000|武汉|||@wc|武昌|WCN|wuchang|wc|13|0000|武汉|||@cdd|成都东|ICW|chengdudong|cdd|14|0000|成都|||@cd|成都|CDW|chengdu|cd|15|0000|成都|||@cqb|重庆北|CUW|chongqingbei|cqb|16|0000|重庆|||@cq|重庆|CQW|chongqing|cq|17|0000|重庆|||@xab|西安北|EAY|xianbei|xab|18|0000|西安|||@xa|西安|XAY|xian|xa|19|0000|西安|||@njn|南京南|NKH|nanjingnan|njn|20|0000|南京|||@nj|南京|NJH|nanjing|nj|21|0000|南京|||@hzd|杭州东|HGH|hangzhoudong|hzd|22|0000|杭州|||@hz|杭州|HZH|hangzhou|hz|23|0000|杭州|||@csn|长沙南|CWQ|changshanan|csn|24|0000|长沙|||@cs|长沙|CSQ|changsha|cs|25|0000|长沙|||@zzd|郑州东|ZAF|zhengzhoudong|zzd|26|0000|郑州|||@zz|郑州|ZZF|zhengzhou|zz|27|0000|郑州|||@hebx|哈尔滨西|VAB|haerbinxi|hebx|28|0000|哈尔滨|||@heb|哈尔滨|HBB|haerbin|heb|29|0000|哈尔滨|||@tj|天津|TJP|tianjin|tj|30|0000|天津|||@bdd|保定东|BMP|baodingdong|bdd|31|0000|保定|||@bd|保定|BDP|baoding|bd|32|0000|保定|||@sz|苏州|SZH|suzhou|sz|33|0000|苏州|||@sz|宿州|OXH|suzhou|sz|34|0000|宿州|||@mn0|模拟0|QAA|moni0|mn0|35|0000|模拟0|||@mn1|模拟1|QAB|moni1|mn1|36|0000|模拟1|||@mn2|模拟2|QAC|moni2|mn2|37|0000|模拟2|||@mn3|模拟3|QAD|moni3|mn3|38|0000|模拟3|||@mn4|模拟4|QAE|moni4|mn4|39|0000|模拟4|||@mn5|模拟5|QAF|moni5|mn5|40|0000|模拟5|||@mn6|模拟6|QAG|moni6|mn6|41|0000|模拟6|||@mn7|模拟7|QAH|moni7|mn7|42|0000|模拟7|||@mn8|模拟8|QAI|moni8|mn8|43|0000|模拟8|||@mn9|模拟9|QAJ|moni9|mn9|44|0000|模拟9|||@mn10|模拟10|QAK|moni10|mn10|45|0000|模拟10|||@mn11|模拟11|QAL|moni11|mn11|46|0000|模拟11|||@mn12|模拟12|QAM|moni12|mn12|47|0000|模拟12|||@mn13|模拟13|QAN|moni13|mn13|48|0000|模拟13|||@mn14|模拟14|QAO|moni14|mn14|49|0000|模拟14|||@mn15|模拟15|QAP|moni15|mn15|50|0000|模拟15|||@mn16|模拟16|QAQ|moni16|mn16|51|0000|模拟16|||@mn17|模拟17|QAR|moni17|mn17|52|0000|模拟17|||@mn18|模拟18|QAS|moni18|mn18|53|0000|模拟18|||@mn19|模拟19|QAT|moni19|mn19|54|0000|模拟19|||@mn20|模拟20|QAU|moni20|mn20|55|0000|模拟20|||@mn21|模拟21|QAV|moni21|mn21|56|0000|模拟21|||@mn22|模拟22|QAW|moni22|mn22|57|0000|模拟22|||@mn23|模拟23|QAX|moni23|mn23|58|0000|模拟23|||@mn24|模拟24|QAY|moni24|mn24|59|0000|模拟24|||@mn25|模拟25|QAZ|moni25|mn25|60|0000|模拟25|||@mn26|模拟26|QBA|moni26|mn26|61|0000|模拟26|||@mn27|模拟27|QBB|moni27|mn27|62|0000|模拟27|||@mn28|模拟28|QBC|moni28|mn28|63|0000|模拟28|||@mn29|模拟29|QBD|moni29|mn29|64|0000|模拟29|||@mn30|模拟30|QBE|moni30|mn30|65|0000|模拟30|||@mn31|模拟31|QBF|moni31|mn31|66|0000|模拟31|||@mn32|模拟32|QBG|moni32|mn32|67|0000|模拟32|||@mn33|模拟33|QBH|moni33|mn33|68|0000|模拟33|||@mn34|模拟34|QBI|moni34|mn34|69|0000|模拟34|||@mn35|模拟35|QBJ|moni35|mn35|70|0000|模拟35|||@mn36|模拟36|QBK|moni36|mn36|71|0000|模拟36|||@mn37|模拟37|QBL|moni37|mn37|72|0000|模拟37|||@mn38|模拟38|QBM|moni38|mn38|73|0000|模拟38|||@mn39|模拟39|QBN|moni39|mn39|74|0000|模拟39|||@mn40|模拟40|QBO|moni40|mn40|75|0000|模拟40|||@mn41|模拟41|QBP|moni41|mn41|76|0000|模拟41|||@mn42|模拟42|QBQ|moni42|mn42|77|0000|模拟42|||@mn43|模拟43|QBR|moni43|mn43|78|0000|模拟43|||@mn44|模拟44|QBS|moni44|mn44|79|0000|模拟44|||@mn45|模拟45|QBT|moni45|mn45|80|0000|模拟45|||@mn46|模拟46|QBU|moni46|mn46|81|0000|模拟46|||@mn47|模拟47|QBV|moni47|mn47|82|0000|模拟47|||@mn48|模拟48|QBW|moni48|mn48|83|0000|模拟48|||@mn49|模拟49|QBX|moni49|mn49|84|0000|模拟49|||@mn50|模拟50|QBY|moni50|mn50|85|0000|模拟50|||@mn51|模拟51|QBZ|moni51|mn51|86|0000|模拟51|||@mn52|模拟52|QCA|moni52|mn52|87|0000|模拟52|||@mn53|模拟53|QCB|moni53|mn53|88|0000|模拟53|||@mn54|模拟54|QCC|moni54|mn54|89|0000|模拟54|||@mn55|模拟55|QCD|moni55|mn55|90|0000|模拟55|||@mn56|模拟56|QCE|moni56|mn56|91|0000|模拟56|||@mn57|模拟57|QCF|moni57|mn57|92|0000|模拟57|||@mn58|模拟58|QCG|moni58|mn58|93|0000|模拟58|||@mn59|模拟59|QCH|moni59|mn59|94|0000|模拟59|||@mn60|模拟60|QCI|moni60|mn60|95|0000|模拟60|||@mn61|模拟61|QCJ|moni61|mn61|96|0000|模拟61|||@mn62|模拟62|QCK|moni62|mn62|97|0000|模拟62|||@mn63|模拟63|QCL|moni63|mn63|98|0000|模拟63|||@mn64|模拟64|QCM|moni64|mn64|99|0000|模拟64|||@mn65|模拟65|QCN|moni65|mn65|100|0000|模拟65|||@mn66|模拟66|QCO|moni66|mn66|101|0000|模拟66|||@mn67|模拟67|QCP|moni67|mn67|102|0000|模拟67|||@mn68|模拟68|QCQ|moni68|mn68|103|0000|模拟68|||@mn69|模拟69|QCR|moni69|mn69|104|0000|模拟69|||@mn70|模拟70|QCS|moni70|mn70|105|0000|模拟70|||@mn71|模拟71|QCT|moni71|mn71|106|0000|模拟71|||@mn72|模拟72|QCU|moni72|mn72|107|0000|模拟72|||@mn73|模拟73|QCV|moni73|mn73|108|0000|模拟73|||@mn74|模拟74|QCW|moni74|mn74|109|0000|模拟74|||@mn75|模拟75|QCX|moni75|mn75|110|0000|模拟75|||@mn76|模拟76|QCY|moni76|mn76|111|0000|模拟76|||@mn77|模拟77|QCZ|moni77|mn77|112|0000|模拟77|||@mn78|模拟78|QDA|moni78|mn78|113|0000|模拟78|||@mn79|模拟79|QDB|moni79|mn79|114|0000|模拟79|||@mn80|模拟80|QDC|moni80|mn80|115|0000|模拟80|||@mn81|模拟81|QDD|moni81|mn81|116|0000|模拟81|||@mn82|模拟82|QDE|moni82|mn82|117|0000|模拟82|||@mn83|模拟83|QDF|moni83|mn83|118|0000|模拟83|||@mn84|模拟84|QDG|moni84|mn84|119|0000|模拟84|||@mn85|模拟85|QDH|moni85|mn85|120|0000|模拟85|||@mn86|模拟86|QDI|moni86|mn86|121|0000|模拟86|||@mn87|模拟87|QDJ|moni87|mn87|122|0000|模拟87|||@mn88|模拟88|QDK|moni88|mn88|123|0000|模拟88|||@mn89|模拟89|QDL|moni89|mn89|124|0000|模拟89|||@mn90|模拟90|QDM|moni90|mn90|125|0000|模拟90|||@mn91|模拟91|QDN|moni91|mn91|126|0000|模拟91|||@mn92|模拟92|QDO|moni92|mn92|127|0000|模拟92|||@mn93|模拟93|QDP|moni93|mn93|128|0000|模拟93|||@mn94|模拟94|QDQ|moni94|mn94|129|0000|模拟94|||@mn95|模拟95|QDR|moni95|mn95|130|0000|模拟95|||@mn96|模拟96|QDS|moni96|mn96|131|0000|模拟96|||@mn97|模拟97|QDT|moni97|mn97|132|0000|模拟97|||@mn98|模拟98|QDU|moni98|mn98|133|0000|模拟98|||@mn99|模拟99|QDV|moni99|mn99|134|0000|模拟99|||';
distributors	1	
order_id	1798328402236001	
frequency	1	{"period_ms":null,"overrides":[{"from":"BJP","to":"SHH","period_ms":900}],"paused":{"polling":false,"booking":true,"suppliers":[]}}
audit_id	2	
\.
COPY public.nodes (id, at, draining, report) FROM stdin;
\\x61	1798328397584	f	{"leaving":true,"lookups_only":false,"load":{"ready_shards":0,"routes":0,"orders":0,"stale_routes":0},"appetite":{"rate":0.0,"weight":0.0},"grab_paused_until":"1970-01-01T00:00:00Z","query_paused_until":"1970-01-01T00:00:00Z","open_circuits":[],"refused_accounts":[],"unsettled_holds":0,"totals":{"polls":6,"failed_polls":0,"lateness_ms":33,"grab_requests":7,"tickets":1}}
\.
COPY public.open_holds (order_id, id, home, supplier, version, waiting_since) FROM stdin;
1798328401226001	b4e60031f702e26e843ba54ff617f4fa	223	east	3	\N
1798328402236001	bc08f76173fe05f435e586accd911544	223	east	2	1798328402484
1798328401496001	e49ac2203426d54fda1939b96828d3f7	223	east	4	1798328402516
1798328401620001	2b73d45b8e0154e48a343310fb007ccc	223	east	4	1798328402522
\.
COPY public.order_events (order_id, slot, seq, at, kind, detail) FROM stdin;
1798328400854001	1	1	1798328400888	order.cancelled	cancelled on request
1798328400917001	1	1	1798328400986	order.holding	asked east for G1 second VNP→AOH on 2026-12-30 as 395390c93175e6c868f30053dea6305b
1798328400917001	2	2	1798328401002	order.held	east holds G1 second VNP→AOH on 2026-12-30
1798328400917001	3	3	1798328401002	order.confirming	paying for the held seats
1798328400917001	4	4	1798328401201	order.ticketed	east issued ticket E000000001
1798328401226001	1	1	1798328401283	order.holding	asked east for G1 second VNP→AOH on 2026-12-30 as b4e60031f702e26e843ba54ff617f4fa
1798328401226001	2	2	1798328401401	order.held	east holds G1 second VNP→AOH on 2026-12-30
1798328401496001	1	1	1798328401583	order.holding	asked east for G1 second VNP→AOH on 2026-12-30 as e49ac2203426d54fda1939b96828d3f7
1798328401496001	2	2	1798328401601	order.held	east holds G1 second VNP→AOH on 2026-12-30
1798328401620001	1	1	1798328401884	order.holding	asked east for G1 second VNP→AOH on 2026-12-30 as 2b73d45b8e0154e48a343310fb007ccc
1798328401620001	2	2	1798328402002	order.held	east holds G1 second VNP→AOH on 2026-12-30
1798328402029001	1	1	1798328402185	seats.found	G1 second VNP→AOH on 2026-12-30
1798328402236001	1	1	1798328402484	order.holding	asked east for G1 second VNP→AOH on 2026-12-30 as bc08f76173fe05f435e586accd911544
1798328401496001	3	3	1798328402516	order.confirming	paying for the held seats
1798328401620001	3	3	1798328402522	order.cancelling	cancelled; releasing the open hold
\.
COPY public.orders (id, distributor, reference, fingerprint, spec, passengers, state, version, progress, home, due_at, notes, created_at) FROM stdin;
1798328400833001	1	\\x7761746368696e6720e794b227f09f9a84	\\xf95f327ee3b4fbd842441d74151678bd	{"asked":{"reference":"watching 甲'🚄","mode":"ticket","from":["VNP","BJP"],"to":["AOH"],"same_city":true,"dates":["2026-12-30"],"trains":["G3","K501"],"exclude_trains":["G5"],"train_types":["G","K"],"classes":["first","hard_sleeper"],"depart":"22:00-12:00","arrive_by":"2027-01-01T12:00:00+08:00","max_fare_fen":120000,"deadline":"2026-12-29T20:00:00+08:00","priority":2},"party":1,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"BJP","to":"SHH"}}],"widened":[["BJP","VNP","BXP","FTP"],["SHH","AOH","SNH"]]}	\\xee1f87ce5124d95a7eb2820cebb17605cb0896bc81a7d36685230516eec77d6a3323d411c087fccbbbf1208377bb51970f24024229a1820ff6d3990617e9fd61daed62d4c8f34c9d7b1836161aaef072809da7ae6b17da9ba7622b0158fc52fc76f3ce36e2327c038b76a3d47a53a11dd3e891b9930026ebb2b57e86	watching	1	{}	223	1798545600000	0	1798328400833
1798328400854001	1	\\x63616e63656c6c6564	\\xc99cc4c6e749153f631a54da6ffb1c61	{"asked":{"reference":"cancelled","mode":"ticket","from":["VNP"],"to":["AOH"],"same_city":false,"dates":["2026-12-30"],"trains":["G1"],"exclude_trains":[],"train_types":[],"classes":["second"],"depart":null,"arrive_by":null,"max_fare_fen":null,"deadline":null,"priority":0},"party":1,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"VNP","to":"AOH"}}]}	\\xbe6f7f241a14bca4140adde588b0a3c5013411204e956b21bbae6b5b734f7edb47f8d9179a5de480a8664c4e2fae9447909af1ea47c718983f62118521d88eadcb768123a3f10f4fac2726fa076cb9f3e0654d5c4a9410be16475f637e3e77790a9f8e1d7fc776e0a1e1313ae70ca366	cancelled	2	{"hold":null,"memory":{"dropped":[],"shunned":[],"reported":[]},"refused":null}	223	1798328400888	1	1798328400854
1798328400917001	1	\\x7469636b65746564	\\x34806297d20fe69750833b0810cf29a2	{"asked":{"reference":"ticketed","mode":"ticket","from":["VNP"],"to":["AOH"],"same_city":false,"dates":["2026-12-30"],"trains":["G1"],"exclude_trains":[],"train_types":[],"classes":["second"],"depart":null,"arrive_by":null,"max_fare_fen":null,"deadline":null,"priority":0},"party":2,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"VNP","to":"AOH"}}]}	\\xdedb6d1aa1db6bd9217550fc78acf5003f58f69bdc997dadc223b1a781bf5fab5fbf25076141735707bbaf0d2984abd686451d2df597cb664cc8cdb8c66e633cfd3cb596a81c8f67ff6763102fc7480cb0c3f86edb0b971f46d72bb908a58fddc4dd196268b3602cebada155384fcb8ca3c7454c8271c511b57810ecc4cb5de4598e246a60c1bd75d21a05c1fbba2c7ea9c184b1021a6b6078ef25601b1df09c12c8d15e3fab8ee3883c493167dbb76cb7762929350bb444d45e4711859de323aad9be	ticketed	5	{"hold":{"id":"395390c93175e6c868f30053dea6305b","supplier":"east","offer":{"key":{"date":"2026-12-30","train":"G1","from":"VNP","to":"AOH","class":"second"},"train_id":"24000000G100","depart":"06:30","arrives":"2026-12-30T03:20:00Z","class_code":"O","count":7,"fare":66100},"stage":"confirming","reply":{"state":"ticketed","total_fen":132200,"expires_at":"2026-12-26T23:40:20.998Z","seats":[{"class":"second","coach":"05","seat":"12A","fare_fen":66100},{"class":"second","coach":"05","seat":"13A","fare_fen":66100}],"ticket_number":"E000000001"}},"memory":{"dropped":[],"shunned":[],"reported":[]},"refused":null}	223	1798328401201	4	1798328400917
1798328401226001	1	\\x68656c64	\\xd3cd9e1700bd3aecaf68c0f70803b6b6	{"asked":{"reference":"held","mode":"hold","from":["VNP"],"to":["AOH"],"same_city":false,"dates":["2026-12-30"],"trains":["G1"],"exclude_trains":[],"train_types":[],"classes":["second"],"depart":null,"arrive_by":null,"max_fare_fen":null,"deadline":null,"priority":0},"party":1,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"VNP","to":"AOH"}}]}	\\x53b824204f7ea3758e820c1dc3bd59f3168e08f00d5f35eb25d0921d5768ecad8ecf0443ed9ece7b3dc9967b727ccd1d77337314d760426951ba731872b2dcbeac22b963f95c8dca995d9c0856a1a110c41a3886e9a5b7e998475c4a8c4e2cf37b26b07a8d4ebf441f42a4baaaa4450d	held	3	{"hold":{"id":"b4e60031f702e26e843ba54ff617f4fa","supplier":"east","offer":{"key":{"date":"2026-12-30","train":"G1","from":"VNP","to":"AOH","class":"second"},"train_id":"24000000G100","depart":"06:30","arrives":"2026-12-30T03:20:00Z","class_code":"O","count":5,"fare":66100},"stage":"held","reply":{"state":"held","total_fen":66100,"expires_at":"2026-12-26T23:40:21.291Z","seats":[{"class":"second","coach":"05","seat":"12A","fare_fen":66100}]}},"memory":{"dropped":[],"shunned":[],"reported":[]},"refused":null}	223	1798646400000	2	1798328401226
1798328402029001	1	\\x6e6f74696679	\\x5c5cef4b0613d8965252959b85614b23	{"asked":{"reference":"notify","mode":"notify","from":["VNP"],"to":["AOH"],"same_city":false,"dates":["2026-12-30"],"trains":["G1"],"exclude_trains":[],"train_types":[],"classes":["second"],"depart":null,"arrive_by":null,"max_fare_fen":null,"deadline":null,"priority":0,"seats":1},"party":1,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"VNP","to":"AOH"}}]}	\\xad1563ed2c29255f66a9d13c6fafd9a009efa0f65e018980e7b13c7f3a76	watching	2	{"hold":null,"memory":{"dropped":[],"shunned":[],"reported":[[{"from":"BJP","to":"SHH"},{"date":"2026-12-30","train":"G1","from":"VNP","to":"AOH","class":"second"}]]},"refused":null}	223	1798646400000	1	1798328402029
1798328401496001	1	\\x636f6e6669726d696e67	\\x132f11b3e5220624c80edcb241dcbb64	{"asked":{"reference":"confirming","mode":"hold","from":["VNP"],"to":["AOH"],"same_city":false,"dates":["2026-12-30"],"trains":["G1"],"exclude_trains":[],"train_types":[],"classes":["second"],"depart":null,"arrive_by":null,"max_fare_fen":null,"deadline":null,"priority":0},"party":1,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"VNP","to":"AOH"}}]}	\\x1618ab76aa30392c78f3bc70789ce9e8c37703f525bcc259680eeb935503762a2159c3976e6ffbae781919adbedbfe536c9683a4bdc8c80d9b23b7623d93d665d9faca781b4fcd018d08c3417c749a6cb55671bca5840345dc023cacd5137e44a34e7b4fed287f01d268a781b2ca9e1a	confirming	4	{"hold":{"id":"e49ac2203426d54fda1939b96828d3f7","supplier":"east","offer":{"key":{"date":"2026-12-30","train":"G1","from":"VNP","to":"AOH","class":"second"},"train_id":"24000000G100","depart":"06:30","arrives":"2026-12-30T03:20:00Z","class_code":"O","count":4,"fare":66100},"stage":"confirming","reply":{"state":"held","total_fen":66100,"expires_at":"2026-12-26T23:40:21.589Z","seats":[{"class":"second","coach":"05","seat":"12A","fare_fen":66100}]}},"memory":{"dropped":[],"shunned":[],"reported":[]},"refused":null}	223	1798646400000	3	1798328401496
1798328401620001	1	\\x63616e63656c6c696e67	\\xca16b685f1b6f30a420311f69f021af7	{"asked":{"reference":"cancelling","mode":"hold","from":["VNP"],"to":["AOH"],"same_city":false,"dates":["2026-12-30"],"trains":["G1"],"exclude_trains":[],"train_types":[],"classes":["second"],"depart":null,"arrive_by":null,"max_fare_fen":null,"deadline":null,"priority":0},"party":1,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"VNP","to":"AOH"}}]}	\\x4aa6b2f501a60111965a8849ecafe5cb878e166d22c4e112cbfc27afc2851c325c9f48543afc0d6f413fba9945be6239d7b9e4d37de960bec4f658fb43f383b1cb2cc0b9180f3008ccf0716c5279dbaa8c666265e961a8ec6e6b6eca01be04354b74d20c6e92f39bd468feec01539e3e	cancelling	4	{"hold":{"id":"2b73d45b8e0154e48a343310fb007ccc","supplier":"east","offer":{"key":{"date":"2026-12-30","train":"G1","from":"VNP","to":"AOH","class":"second"},"train_id":"24000000G100","depart":"06:30","arrives":"2026-12-30T03:20:00Z","class_code":"O","count":3,"fare":66100},"stage":"cancelling","reply":{"state":"held","total_fen":66100,"expires_at":"2026-12-26T23:40:21.894Z","seats":[{"class":"second","coach":"05","seat":"12A","fare_fen":66100}]}},"memory":{"dropped":[],"shunned":[],"reported":[]},"refused":null}	223	1798646400000	3	1798328401620
1798328402236001	1	\\x686f6c64696e67	\\xb090404650657899d75e627c522c7ab7	{"asked":{"reference":"holding","mode":"ticket","from":["VNP"],"to":["AOH"],"same_city":false,"dates":["2026-12-30"],"trains":["G1"],"exclude_trains":[],"train_types":[],"classes":["second"],"depart":null,"arrive_by":null,"max_fare_fen":null,"deadline":null,"priority":0},"party":1,"legs":[{"cities":{"from":"BJP","to":"SHH"},"stations":{"from":"VNP","to":"AOH"}}]}	\\x5a5064a277c5a11a2ab6b1d7ec10307af2d3421298ff179300d9716858e5eab56fe602287905a0d094b5bb6be934d363dde1b4c08707b7e776fc31e88fd9bcb1dd51cdb247b7d6fda734fa683838e8a649e9e21b898708144d95a24e2c88061760d0337460ed35df72a465188729f985	holding	2	{"hold":{"id":"bc08f76173fe05f435e586accd911544","supplier":"east","offer":{"key":{"date":"2026-12-30","train":"G1","from":"VNP","to":"AOH","class":"second"},"train_id":"24000000G100","depart":"06:30","arrives":"2026-12-30T03:20:00Z","class_code":"O","count":2,"fare":66100},"stage":"asking","reply":null},"memory":{"dropped":[],"shunned":[],"reported":[]},"refused":null}	223	1798646400000	1	1798328402236
\.
COPY public.outbox (distributor, seq, order_id, home, body, queued_at, attempts, next_at, failed_at, last_error) FROM stdin;
1	1798328400888000	1798328400854001	223	\\x8342b9eeb81e879816ea0640cb5c85c89826ea928d1c7ad6325a08fde453fe3eb3d34674f370d01c2638e3a22ab33eaff80eb2a9e71b8150e1cb145aad9b48ebf0cde15ee0f2b513f6989947d4d9c1185e229c77d865c64f89551159c1fdaa020586495ee05aa374e83b9ebac10bfb4b3f34d4bfd9be2f3ecebd4fba84e8cec47c5a6bcfffab834c3ebc825da30ccbe62406b08708a45294b2a3c2bbce945bbfdff938e3ab0bd45822eca6292bbd703c2d462a8f43d198384ddcf8675aa12d60da86e66642eba8d1612a6a03e8b69217c56d115076fcec358980e8d5acc02145c7f8c51c4c17cedb459bca10919449dd6bc3354cf389de2c1fb1c7a910bbfa6bbf32fde85e33406abfe0d3b136e4167e253d9d52aeeac3cccaae113bbac0a10041d11cf75d0e35eff2fc03df5585cacc7deb6db31517c3918280aead26a191f5e59729691bd73076c7b30cb6421037dddeead8810f12a75438a2bc8d36852f6cffc5b62f626b8b3a68bb3d71164bc2f7bf55b4957aab43ab453c68995b8dd4d8929c526d384e6869dec063b6e5ca75b5b06d8773c84462cf7794a9da84a831850585382b69c2be31ec23ee0ab02c619a3968f3a415d021ff18a9df2f7c256a28fc7e3b677dba54d6ceef2e1075344cfc881b932221a4fe5f6aedbac6d648fce1de8e6a30f3da8c14f5a1d443469962ffe7be2f454e089cbb68f1a5e8b9b8ede4b1a245d1c7a4cfbe64c187ed4dad9d02e6c57db96d295e8dbdfa0e8a76b710fec86260b976b37b8b2731aa3af94a7218a844f20bb9ae8161750421cf14173b03b28062f4fa4dc1	1798328400888	0	\N	\N	
1	1798328401002000	1798328400917001	223	\\xf6f9c39979e1a29b486c23d6313738dad0d9254c4226edb9b1140cff3896c6e9808e00c2800c24440b437943781fb8380d20b0318d623fb6bafed8322ce24df57f3ae308d1e5d677c807734f4a6ec6f7ec6c003a2bf22d3cd9fdb7814b242e8ad6d0f3e04e345d711b49d8192a0352d4191a571a4491fa90517a89e682f776e2c11778ff7ca0cd782e5adf4984041cca63001fddaa227c34e62e1411648948eb3f756417aba593db29a7e0f333aa52769e27593e6bda98e80c70618bce319a8c877f972b63f1e6b9b664ed84f83f01342a1a94ff8777d160f231012ea68dda491416b7ded6a59a34e188bed6e48f92a7bfab197cb8f5534103385daf394c5aa05e82915bd1de35e5a423c4f4216009663bef10e734d2cb8114825b2add9a1ed55464f14a2a6b57b648c69ac610049b3a54228ff770a74165d151d4a3ffc2ebd00ce1b7a0184b58cb068cd5621493bcde799279e28ac580bd2753b6f595dc2c0b2f4bdec46c626345b7ea3ab529d7ce6aec6f8e5ca37f5be5172a285008862dc2e015ddf315d11ef763b6f9dfd97e3a1b1630f7d8a5b9007cfb9f016d6256e8a50c92780e9011e314849d6cf41c956ac53872e996297ef5d17e4d14c45ba5892fdab89a5efcbbc37e574b8fb8322f37baf37fed8e7285675bc6ce7a4e1be5213e6f2876899b3e5707ef791c5f7e2ae8dea6d5f58c3caa8f5bf43e7562ea8d93f0229bf72f6d06a1a74870a4f00290b0fc8afac1b5f9663049d7ce98d451fc92c635b57bdfce813e3d594d398c9990a1eb1ff6816e5f5e37b4d06f03d1070c2552c02072ed541f19528b19f4f69966f1730a087bcdd4627e1190f2a034b8a3865ce9defdeeb1e811f4a1c1045d4a1d7218a1d35311cb0d82f7874163a2eea3ee793505deab2f2a4ec923fe7db247085cccb29a169891df0856198d37a1f732fec8da2a50bdc56fd7b8713723880d1c3064947d4c916235832140b3d8daf57f83aca2b3c6a667bda589335d03e5479affc97ad3e7a7a036f188186ea4069de719cfe5cda84f8371a1be76fc431e2a96ea52586be673222e677a9921dde834561dfc04d9c3aaea4161a945be1b79c74d8c73070ed835c47d12a4eb894389246798c6fc2714c5a197370d0a0eacedfb9c6ae50462c67f8a21e390556e92d9d89f1b69cf42f2a49a7f2e85d1c14a71d7cb75636db1d5de5f59e3edefe4b72661b77fa949a5720c5b88a7ef297157dcd782fe3a0e3ba1e8ed0e354a01423f2f7a96bda4761829e3de94fe6b86d4e41de6ad09220f4b4b3318adc9c421fad8d030b777a1c17ee37584e92efe73dad7fc23ddb581b996d2b2bfd8e1f04be771e67cd9081c3504452175c5e591ad8760a8908c283b39960aed75476442aec865ec44b2f604db7f9f38cda386e8af2ee296e21708d290b199df6e5581d70fcebf3308112c3770e9d040fd24ee16d696	1798328401002	0	\N	\N	
1	1798328401201000	1798328400917001	223	\\x1ad5472b90710939cf63d637bfa07b653ee680536f14b2508cc1e8cb4ac668dd93557176dd6de69bbda34862d62380b427842724a54e5c5a823812e24571530196cd4d4ae7087937b2a8300c063ea674ce90e6c8af0cc00e3836c71dae20b83c1fc927312d695ca6587806c7e984496c267a8a17f2a1e742e050123ae611e7173cd3664630604a830fff7cb5ee20b26b1969d84acbe119f1d9ed90bc58778e8400ed7918aef5786650f4938089492de9c5b7d745ec6be46d52cd8cb90357ac3c72b99b509815d89bcb86db329a712066f453364ce1e6c2c036ee4d532d4b0564f27cbe4c79010e6223317d584f67b7cf9af4ab60ce1ac792e0cfd78de887e6432c85b3a98ff591fc00fc231c4df3b0422bfba14f9bc0e21be11199c5a560412e9a1edbd564460295ef8e84a9c2f96e7922f45c8d3e561682843b9b336644278cc7cc758309a50510f5db5f739d85b058ba6b9aa7453cecbc1ff2872e45d56483d6459a5a5534f245fe37e5ef8bc0fde8821014f3b5bfc162d134adb07c2d274533a2e5c856e8507ed3dadf3bfef5f2351cbdd6f4e8187363b726dac1bd40a460a8a4c9c1b63e644cd75676fac8f96f3c1ea283e81a693af529fead8b1fc2ee327650d86da7dab21d77c80cfd5a58f560e7ed4995c149ad5e980ef8d641cb0956ecd23b73ecc60b6cc3f99d670f638c6c9e0485241562856655bc67c8e2ab5bd26fae69595088823d62000db6f51737148e3a8c128e1b232c16ff9ec6e3dd1e2633c41bc821105f76204bc21de507ceae7b4212e0076ecc528c6e36e1dd19bf8b454be073a37055807c91a5a1cbdcc082fac76796991d8363a906c54df3831ebf4dff1e52c60fe8b1fedbdded25ca5ba10ad93063ec41273cd670c9086ab5b11125605a25122dfe66604355f80e2218f41b0b37b16ea90ac249ccc39410b1fb318ca3006ca6a429b21b80a2e03896793a1eef4c1f94fdd04a07f902b6746fe49e18d1172d879acbb72d1726909c43ec277c5eb0009fd336c5ea1ffa0be04bd23319a0e7c6c04bb0b47f9efb4250400e69738d0e913558bd22540ec830455e6e8121801bc4cc2d92f0710f920ee48facfded632ea3e4821024826d270595d452e7de0fb19bd1cbac7665d07f2f5ede970e372ae3c3e8654621b92094a984d8cce80f3f5a0587c556b32f1bda36cc85196128b706a93d2c4c23af1ef4cd9c9e45dab4742d44353039904d0978014fec1cbed50e15fd981df16b0c5d05a9fafa0d3e735238904d0a4f5f63fc22d394a10350eb5a5d7e998897bf5b7705f62b9fbd3623b5d664c6706237e5bacbf277c8da6aa5ff30e10e10a7ba83687561bd471c0c109a6c4b33247428b9467e0fd0d5c010e129ad95db5e15de4ba14349d9c457769ff1a91ccad06ef70eca07d9db5a100add038d081e253660a1d5484900d977fdc4d5e643ae5070327605e4178e435e4f22d0fd5bb22fbf0d2670	1798328401201	0	\N	\N	
1	1798328401401000	1798328401226001	223	\\x609339395c5143e9aa1a98ab2997717fcf10bdbea48e544f9b5551b1df9e5f368bfcf95abdd0488d9674633cd4e18fc6503f25aa5d5fe67324fbd9accf0fc551ca7aab9fcd86580d42c13dd384450195c1a3472de0f89ec0145f7524a5ebcf5a51ae6916877ad9eba4e93b94c555fa43b1161b144f78af63ac28706c5d386493f22ef6281348b415b8e9daf80df21318558b65ee2deb233c9110459e05a79701e8c6115042ae6993ab909279af7a4c7df8178f56804e37e55293a64e5c732e253a0fef458284f58ede1aa17b26ae7ec26d4c886a8f8a1999faa3ad7a5a357750cdaeac426f0970f52540fb68009af6ddb5d2e3c76e3872698624cc6c085df625569394883b77a118266521eb98093f24cd5780abaf0897d54d0f32280fed2c4fb39bad0fb81e15c0375872d649a1b25c663617c79bf2eb3c52463e5ebe7f5a830a0a4121254ec39d652b0a5edc2008f6db6fa4eebb8a70ab12cbe5689fb693df4ce0592e0620352ef4887e2e81e8727c9242061d07f50d0a4fecaa2f343d6ee75adf05f25ef429024f3f198ca9401d1cfe4f73256dab68cda53118482cccaea14af4ffe2dd8bd6dcde716f62fd33203fc0cb029c7144a9851b8edea24bc8dbfb43071c00c413d21e6c4c5cb172e0ac639fc157582c93207234ad7ffc1ac40c8a3e05fd19760765124ea74135152e326296f9e1bd80cbf1399593f2ac30ad6e6c678275e61095014c91cc296cdb599986563c7203529e398f4bfaa963ff4778c561e5ab99b9bb95e8d227edbf99e64597bbdafa45ae34610b4e1e49fb6881b064222c93f8f2db5961db19979074aea7a9d5b46256d490b41ea41a495e1164bb14b9c84a8cd362a709925ef8549b404b30e54af2d594ad2a11cb0c815c1ce1ed16e6417133c27cef4cbd8b108a7d2869211c11bc02562d75349846bbe8fa644750492c3b1ff42f8303697b11c62a851da71b52fd7f6b7a8df1f3d234dca834145567ccf54d67f3554e6049cd31a9cbfa99e8318f928762dc893d49517e18696ae9345fe643174152471423828be0840bd010cd4000a621de80025e5966de3e98eb6b2863a61c26ecfeac2e18fc48e5b40af034ddeb8b6a5902ab7d8c14cd817d791fc72fc073a4d07689d447e23a2e2db31abb58ca69c446ebac116e65adada26c7b9c5cde378ced81bd39baf9dc22e22012faf2f38de4ae6de0a0ad0b123792b080362aea34deaf3dc599489eb32f655178bd	1798328401401	0	\N	\N	
1	1798328401601000	1798328401496001	223	\\xf56b73c709e441ff32c1c918dda33669d9fc4e561e1f6d31b42c5c159b4bbe0b386069432270d7d6c2547f51d96e032cc60cca295b5bc8acbd609ee069243334a800862311e7f295c071418b3307218b04c9ee202ae6ca37eaeea3ce7280282ff439d882443f68926edca7a4a88fb78ba73b8701d0c7123382b914c4187bf3412d691d3c0526d6bdb82d8b43c33781001a939e7042e439318bb434171e6432073751bc41dd9759dd6f0ce5b3683dcc87a0552d1fba5eb3b67d35b11f4b05425701a0a76f8954598cbd43c53e97726fadb3d98c72bce7ca9f245b092b6468e453cffc25879750174823d294c71e1f45d387ffc54b0dabcf7b5aa6cc49fe3c340af626e070cd5a3645a50b4ef60def1c6b02f3cbfe539020c9dd5993540b8619434bb5c20bf551ee14441ea5c39bb97140480b480a848f77cf23ab63a94259e98f210130b2bd2b073e853f3cb39004fa52e4218bb799a032be44703457573a346e2204d17aa8befc34517dec0d44ab0fb4659772288eb9519adf29aa6b76210f217e41738285804c1b7c72879692105dbf53eae32ca557fb8dcef6b7ff31500ef1c8302a1ec822886d10082f05548a983adacacde48c9ff84a08edc39e55018c89764a184e58dc5f2626dc6a0892ac7b5f92ef5a2b7ee822add4f561111ddcdfec902f0c6f9dbb88e2e7cab3ca6f83e0df64b0101b4c8682c5e3e67016aa5c34f208b4c22913a22a58081b10e631037bcccf52ee1a80a32cdfd5bce3bce72071ded8a64d74db716cab85d2d908548c2290d5bbb5b2b23c6fffa1f022c92667ec199ca025352b36320d888748513019fccd38549064633d70aa319b9bbb6258338a589ea8a13e4b83d58bc08d0bd66b5812dd54bf1915069d4316bab2d81a9a3ac4ec9c7e4e848daf87b4bb044ae41031502cd76f609045e11441432a011c4fa8e33c535a7ebc5ccb076c1be9551aaa94039b5ed03cbf7ab6ad0ea04f874d654cf95b842832d3ce1f8ff26a1400b4401e5355e0c869678aeacc1997ea3b67aa66b23d917d6b124e01b663bf4a99e8231456d25ca55163ad9e0081ee31caa178e5b9769e8bad51cdeb3c1a8cc632e66cd93ca3127bada614372fe4d6c4201861ad38ea914440ecfee93cc360ebf588d8ff6819046e3ec3646a61a3a8122343d83fc4f291406d5f633d3a71c52c199fd23fd08320cbe933256f5446db16655d106ae166176b2d16703b72099f77cb29021dd23f091165dcc6934c	1798328401601	0	\N	\N	
1	1798328402002000	1798328401620001	223	\\x4e5966de4d882d516ec701516fb9d41c38c5adf87ca9080471b818f46fcd642e0697797096427552fcd437786f54ff6409bbb4464443dcf7393600836657873b6e20f43086c2329c23bdff451d843a7bc52a643362a04bd4ea03b3ac9dd8f62e469b74da44ea4c074cf7f18bdb2541ca89440409dd80a6c5ef3e8e55e776e06749679596fc8b499859fe9d6e27c6bb86b2c4a708f6bade5f28eaa99d31ced85e642839b2d8aa373e92ee1b4934d62ccd060ca9236331a892c2137a19efd2bf37e01f6d071bd86a1a210c18b56762ea3038862a23954201496cb37b681a6c58d99613c975e46b64f56d771f7ba3976c64a73dd980bfcb9b9a10dd33a602ae702d27189cec661b8df916447051b36973a740539a4759960117fd3622080861e646036f472b7c2ef1a6e6b7f00ea7b02aa6f5ad529d0ef35a3b99d12e5dc7668a8d89bd484aad460a124dac4352f87bfd501612a465fb4b4fc3346b7b818257ab86e435f42ffcd286e7d8a287dcfc1e4fce90bbf49a9131e465858971bccba51a40a6dce3d55c31b2011562077b0178e992e83313a6e03fe07657d739d182aa32e4f4580bf12dd1d13536b96d9e048af92ef259fbd698e8161aff54e99a4db8702d83e26adbf64b01e1bf9d93a87310e0868325afd6f8303bb38c23a1c8ed0dd864d91611936f665684a1507597f44f625f15a6c98bbeb41848591cdca50f4f705091df4eef2f4238176745a1a10e054c5f5be33fca9786659027fc4eb871e9afa1270e0581370e55ed93be9c981f2a20d080495bea66fe50fdd168133acdb46c1f7390dd8ac4ceaf56a11e45a0ce5b07815d91cc02d82c8b2b7ee73f013a1afbf961a6cf77aeaeb26e30cdff0799efc5baeede1ce25bd503d46786af3758c15ad647f38b9edd9ad453ee41be472d45871d9b6d5d795775550f684b89719e0b1b3c932ae5b12ebaae0fa9f4d0b510176e3bf228b5a73b40bd1db34d0840a8afca396924f059f206c0462e64add60813f8c2ab778d2eb394c76272ad9ab2a1b052b0f5f43f3104f2849880d690bf99b97ad855fc4b3af6ad713ebd006e230696e0e2563bdcbede14fa9a2a09ae34ad6482d02b345d8d4e101dfed2b359b7f45c312b1c1a2f0d2bd3db6b911e2c25c94e6070e79842771dbc20e35ae4acc828f1ed707c852ae1f2069cb465ddf99b13a8392bb5745e9325533264c26ed741662965582ab74a81340c059417b5aff274a212a3e369c45f956da044	1798328402002	0	\N	\N	
1	1798328402185000	1798328402029001	223	\\x8f6d3828ced64452433bfb79e1881cc991c6f9172568e9e890fa793939fb408850d92aca409f9b5c191f8f3778d5e3f25179318de5e066c1f27884949c3c5fcb36c329c9541e18f1906453ca1f8d9298bba32ebd058af1ad06e26068ad56b3e3a430b9d3aaf166f49da14f3ae99d1ef93d7e523521132648d10505503e0acf8b92b8cf672a64425ef64853c0ae6ecdba31454e3c6d2dbe87653e97f95f210bca4578981361ba7809aa15eb346d72a82d9a639e8fe09e1cf6d2eac154f236d445b704785fd9a1287853355daecc4f39e5091ed9e80d0dcdb724ba53a4961ca52674750267490f0c1f263795c063c904e2b005137cb2f8e4949f0b1b7948a276528f445d803b1114f2e72072bce9df312a658824c8ca604dca080db9f427e34fc069b03c4ff2eb93c4f5ccb2810d08e2e1b6dee05e4a511361db7e899724debab9f9a6b84d60bd15ba05162b8378ea53c31d0b8f31e06cd5304f7c2ed189dcc21914c1ecc5d3074580cfb67d55247fb0ff0128373fcb520ff161ebe1667307a317279f7387664369a01182d0c78c2cd4b98cd47d30d7a76e31a816deec7dfcc97e17e41010648eeab00c7f7568064fc94743d5ba416a7a6e9b1c1cc0a2758bed9877b06c6c87f1507c4ac775685b26cc5736b02b259481e8bab1142b3ec23794ba8e38d7c7a5fe364bf0460fc5f04a971160cd5dcb2f5718e1eeb9628429918eef2b61b686eff9cb17caf43da6d65d812a9bedc561849329886b5d1ad0e1be34c81b84ceada2a5022432ac9ce0398fb9558fb0731638207315cca47b5c6f7d4e88af3283ab075fad500d2d8ac1afc5cded93318beb3fe314977f783e18cd2cd11e312f3bb9cd92f0d9a472b17adb5eec22e21be226c907d932b60ffa5a15101363409e75b2b9d4cb14bd16f67ce129b6ddee3c36eb7d8b375864a9997d8c7d	1798328402185	0	\N	\N	
\.
COPY public.seaql_migrations (version, applied_at) FROM stdin;
m0001_initial	1798328400
\.
COPY public.shard_notes (id, routes, copy) FROM stdin;
0	\\x	
1	\\x	
2	\\x	
3	\\x	
4	\\x	
5	\\x	
6	\\x	
7	\\x	
8	\\x	
9	\\x	
10	\\x	
11	\\x	
12	\\x	
13	\\x	
14	\\x	
15	\\x	
16	\\x	
17	\\x	
18	\\x	
19	\\x	
20	\\x	
21	\\x	
22	\\x	
23	\\x	
24	\\x	
25	\\x	
26	\\x	
27	\\x	
28	\\x	
29	\\x	
30	\\x	
31	\\x	
32	\\x	
33	\\x	
34	\\x	
35	\\x	
36	\\x	
37	\\x	
38	\\x	
39	\\x	
40	\\x	
41	\\x	
42	\\x	
43	\\x	
44	\\x	
45	\\x	
46	\\x	
47	\\x	
48	\\x	
49	\\x	
50	\\x	
51	\\x	
52	\\x	
53	\\x	
54	\\x	
55	\\x	
56	\\x	
57	\\x	
58	\\x	
59	\\x	
60	\\x	
61	\\x	
62	\\x	
63	\\x	
64	\\x	
65	\\x	
66	\\x	
67	\\x	
68	\\x	
69	\\x	
70	\\x	
71	\\x	
72	\\x	
73	\\x	
74	\\x	
75	\\x	
76	\\x	
77	\\x	
78	\\x	
79	\\x	
80	\\x	
81	\\x	
82	\\x	
83	\\x	
84	\\x	
85	\\x	
86	\\x	
87	\\x	
88	\\x	
89	\\x	
90	\\x	
91	\\x	
92	\\x	
93	\\x	
94	\\x	
95	\\x	
96	\\x	
97	\\x	
98	\\x	
99	\\x	
100	\\x	
101	\\x	
102	\\x	
103	\\x	
104	\\x	
105	\\x	
106	\\x	
107	\\x	
108	\\x	
109	\\x	
110	\\x	
111	\\x	
112	\\x	
113	\\x	
114	\\x	
115	\\x	
116	\\x	
117	\\x	
118	\\x	
119	\\x	
120	\\x	
121	\\x	
122	\\x	
123	\\x	
124	\\x	
125	\\x	
126	\\x	
127	\\x	
128	\\x	
129	\\x	
130	\\x	
131	\\x	
132	\\x	
133	\\x	
134	\\x	
135	\\x	
136	\\x	
137	\\x	
138	\\x	
139	\\x	
140	\\x	
141	\\x	
142	\\x	
143	\\x	
144	\\x	
145	\\x	
146	\\x	
147	\\x	
148	\\x	
149	\\x	
150	\\x	
151	\\x	
152	\\x	
153	\\x	
154	\\x	
155	\\x	
156	\\x	
157	\\x	
158	\\x	
159	\\x	
160	\\x	
161	\\x	
162	\\x	
163	\\x	
164	\\x	
165	\\x	
166	\\x	
167	\\x	
168	\\x	
169	\\x	
170	\\x	
171	\\x	
172	\\x	
173	\\x	
174	\\x	
175	\\x	
176	\\x	
177	\\x	
178	\\x	
179	\\x	
180	\\x	
181	\\x	
182	\\x	
183	\\x	
184	\\x	
185	\\x	
186	\\x	
187	\\x	
188	\\x	
189	\\x	
190	\\x	
191	\\x	
192	\\x	
193	\\x	
194	\\x	
195	\\x	
196	\\x	
197	\\x	
198	\\x	
199	\\x	
200	\\x	
201	\\x	
202	\\x	
203	\\x	
204	\\x	
205	\\x	
206	\\x	
207	\\x	
208	\\x	
209	\\x	
210	\\x	
211	\\x	
212	\\x	
213	\\x	
214	\\x	
215	\\x	
216	\\x	
217	\\x	
218	\\x	
219	\\x	
220	\\x	
221	\\x	
222	\\x	
224	\\x	
225	\\x	
226	\\x	
227	\\x	
228	\\x	
229	\\x	
230	\\x	
231	\\x	
232	\\x	
233	\\x	
234	\\x	
235	\\x	
236	\\x	
237	\\x	
238	\\x	
239	\\x	
240	\\x	
241	\\x	
242	\\x	
243	\\x	
244	\\x	
245	\\x	
246	\\x	
247	\\x	
248	\\x	
249	\\x	
250	\\x	
251	\\x	
252	\\x	
253	\\x	
254	\\x	
255	\\x	
223	\\x0101424a50534848a2c50201	
\.
COPY public.shards (id, version, epoch, owner) FROM stdin;
0	0	1	a
1	0	1	a
2	0	1	a
3	0	1	a
4	0	1	a
5	0	1	a
6	0	1	a
7	0	1	a
8	0	1	a
9	0	1	a
10	0	1	a
11	0	1	a
12	0	1	a
13	0	1	a
14	0	1	a
15	0	1	a
16	0	1	a
17	0	1	a
18	0	1	a
19	0	1	a
20	0	1	a
21	0	1	a
22	0	1	a
23	0	1	a
24	0	1	a
25	0	1	a
26	0	1	a
27	0	1	a
28	0	1	a
29	0	1	a
30	0	1	a
31	0	1	a
32	0	1	a
33	0	1	a
34	0	1	a
35	0	1	a
36	0	1	a
37	0	1	a
38	0	1	a
39	0	1	a
40	0	1	a
41	0	1	a
42	0	1	a
43	0	1	a
44	0	1	a
45	0	1	a
46	0	1	a
47	0	1	a
48	0	1	a
49	0	1	a
50	0	1	a
51	0	1	a
52	0	1	a
53	0	1	a
54	0	1	a
55	0	1	a
56	0	1	a
57	0	1	a
58	0	1	a
59	0	1	a
60	0	1	a
61	0	1	a
62	0	1	a
63	0	1	a
64	0	1	a
65	0	1	a
66	0	1	a
67	0	1	a
68	0	1	a
69	0	1	a
70	0	1	a
71	0	1	a
72	0	1	a
73	0	1	a
74	0	1	a
75	0	1	a
76	0	1	a
77	0	1	a
78	0	1	a
79	0	1	a
80	0	1	a
81	0	1	a
82	0	1	a
83	0	1	a
84	0	1	a
85	0	1	a
86	0	1	a
87	0	1	a
88	0	1	a
89	0	1	a
90	0	1	a
91	0	1	a
92	0	1	a
93	0	1	a
94	0	1	a
95	0	1	a
96	0	1	a
97	0	1	a
98	0	1	a
99	0	1	a
100	0	1	a
101	0	1	a
102	0	1	a
103	0	1	a
104	0	1	a
105	0	1	a
106	0	1	a
107	0	1	a
108	0	1	a
109	0	1	a
110	0	1	a
111	0	1	a
112	0	1	a
113	0	1	a
114	0	1	a
115	0	1	a
116	0	1	a
117	0	1	a
118	0	1	a
119	0	1	a
120	0	1	a
121	0	1	a
122	0	1	a
123	0	1	a
124	0	1	a
125	0	1	a
126	0	1	a
127	0	1	a
128	0	1	a
129	0	1	a
130	0	1	a
131	0	1	a
132	0	1	a
133	0	1	a
134	0	1	a
135	0	1	a
136	0	1	a
137	0	1	a
138	0	1	a
139	0	1	a
140	0	1	a
141	0	1	a
142	0	1	a
143	0	1	a
144	0	1	a
145	0	1	a
146	0	1	a
147	0	1	a
148	0	1	a
149	0	1	a
150	0	1	a
151	0	1	a
152	0	1	a
153	0	1	a
154	0	1	a
155	0	1	a
156	0	1	a
157	0	1	a
158	0	1	a
159	0	1	a
160	0	1	a
161	0	1	a
162	0	1	a
163	0	1	a
164	0	1	a
165	0	1	a
166	0	1	a
167	0	1	a
168	0	1	a
169	0	1	a
170	0	1	a
171	0	1	a
172	0	1	a
173	0	1	a
174	0	1	a
175	0	1	a
176	0	1	a
177	0	1	a
178	0	1	a
179	0	1	a
180	0	1	a
181	0	1	a
182	0	1	a
183	0	1	a
184	0	1	a
185	0	1	a
186	0	1	a
187	0	1	a
188	0	1	a
189	0	1	a
190	0	1	a
191	0	1	a
192	0	1	a
193	0	1	a
194	0	1	a
195	0	1	a
196	0	1	a
197	0	1	a
198	0	1	a
199	0	1	a
200	0	1	a
201	0	1	a
202	0	1	a
203	0	1	a
204	0	1	a
205	0	1	a
206	0	1	a
207	0	1	a
208	0	1	a
209	0	1	a
210	0	1	a
211	0	1	a
212	0	1	a
213	0	1	a
214	0	1	a
215	0	1	a
216	0	1	a
217	0	1	a
218	0	1	a
219	0	1	a
220	0	1	a
221	0	1	a
222	0	1	a
224	0	1	a
225	0	1	a
226	0	1	a
227	0	1	a
228	0	1	a
229	0	1	a
230	0	1	a
231	0	1	a
232	0	1	a
233	0	1	a
234	0	1	a
235	0	1	a
236	0	1	a
237	0	1	a
238	0	1	a
239	0	1	a
240	0	1	a
241	0	1	a
242	0	1	a
243	0	1	a
244	0	1	a
245	0	1	a
246	0	1	a
247	0	1	a
248	0	1	a
249	0	1	a
250	0	1	a
251	0	1	a
252	0	1	a
253	0	1	a
254	0	1	a
255	0	1	a
223	19	1	a
\.
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.book_entries
    ADD CONSTRAINT book_entries_pkey PRIMARY KEY (order_id, shard);
ALTER TABLE ONLY public.distributors
    ADD CONSTRAINT distributors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.meta
    ADD CONSTRAINT meta_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.open_holds
    ADD CONSTRAINT open_holds_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY public.order_events
    ADD CONSTRAINT order_events_pkey PRIMARY KEY (order_id, slot);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (distributor, seq);
ALTER TABLE ONLY public.seaql_migrations
    ADD CONSTRAINT seaql_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.shard_notes
    ADD CONSTRAINT shard_notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.shards
    ADD CONSTRAINT shards_pkey PRIMARY KEY (id);
CREATE INDEX book_entries_by_shard_version ON public.book_entries USING btree (shard, version);
CREATE UNIQUE INDEX open_holds_by_id ON public.open_holds USING btree (id);
CREATE INDEX orders_by_distributor_id ON public.orders USING btree (distributor, id);
CREATE INDEX orders_by_distributor_state_id ON public.orders USING btree (distributor, state, id);
CREATE UNIQUE INDEX orders_by_reference_distributor ON public.orders USING btree (reference, distributor);
CREATE INDEX orders_by_state_due_at ON public.orders USING btree (state, due_at);
CREATE INDEX orders_by_state_id ON public.orders USING btree (state, id);
CREATE INDEX outbox_by_distributor_failed_at ON public.outbox USING btree (distributor, failed_at);
CREATE INDEX outbox_by_distributor_next_at ON public.outbox USING btree (distributor, next_at);
CREATE INDEX outbox_by_order_id ON public.outbox USING btree (order_id);
