// @experimentalDecorators
const required = (target: any, key: any) => console.log(target.constructor.name, key);

class User {
  @required name = '';
}
