// The texts of operators, their keys and the audit trail, in Chinese.

/** @type {typeof import("../en/people.js").people} */
export const people = {
  "operators.about": "每人用自己的密钥登录，管理员密钥仍然有效。",
  "operators.none": "还没有操作员，目前只能用管理员密钥登录。",
  "operators.create": "新建操作员",
  "operators.nameHint": "会显示在审计日志中，之后不能修改。",
  "operators.role": "角色",
  "operators.roles": "角色说明",
  "operators.you": "本人",
  "operators.changeRole": "更改角色",
  "operators.roleTitle": "更改 {name} 的角色",
  "operators.rotate": "更换密钥",
  "operators.rotateTitle": "更换 {name} 的密钥？",
  "operators.rotateAbout": "旧密钥将失效，其他使用它的页面会退出登录。",
  "operators.disableAbout": "重新启用前，该密钥将被拒绝，使用它的页面会退出登录。",
  "operators.own": "这是您本人。只有其他管理员或管理员密钥才能撤销此操作。",
  "operators.keyTitle": "{name} 的密钥",

  "secrets.shownOnce": "请立即复制保存，关闭后不再显示。",
  "secrets.oneShownOnce": "请立即复制保存，关闭后不再显示。",
  "secrets.kept": "我已妥善保存",

  "audit.about": "谁做了什么，最新的在前。时间均为北京时间。",
  "audit.none": "还没有操作记录。",
  "audit.noMatch": "没有符合条件的记录。",
  "audit.time": "时间",
  "audit.actor": "操作员",
  "audit.action": "操作",
  "audit.mentions": "关键词",
  "audit.happened": "经过",
  "audit.signedIn": "角色与来源",
  "audit.adminKey": "管理员密钥",
};
