import java.util.ArrayList;
import java.util.List;

/** Works out the pay slips of a company, one department at a time. */
public final class Payroll {
    record Employee(String name, int grade, int[] hours) {}

    private static final int DEPARTMENTS = 42;
    private static final int STAFF = 5000;

    private final List<List<Employee>> departments = new ArrayList<>();
    private final StringBuilder slips = new StringBuilder();

    private void loadStaff() {
        for (int d = 0; d < DEPARTMENTS; d++) {
            List<Employee> staff = new ArrayList<>();
            for (int e = 0; e < STAFF; e++) {
                int[] hours = {38 + e % 5, 40, 36 + d % 9, 41};
                staff.add(new Employee("E" + (d * STAFF + e), e % 12, hours));
            }
            departments.add(staff);
        }
    }

    private static long grossPay(Employee employee) {
        long cents = 0;
        long rate = 1900 + 240L * employee.grade();
        for (int hours : employee.hours()) {
            cents += rate * hours + rate * Math.max(0, hours - 40) / 2;
        }
        return cents;
    }

    private static long projectPension(long gross) {
        double pot = 0;
        for (int month = 0; month < 420; month++) {
            pot = pot * 1.003 + gross * 0.08;
        }
        return (long) pot;
    }

    private long printSlip(Employee employee) {
        long gross = grossPay(employee);
        slips.append(employee.name()).append(' ').append(gross).append(' ');
        slips.append(projectPension(gross)).append('\n');
        return gross;
    }

    private int closeDepartment() {
        int size = slips.length();
        slips.setLength(0);
        System.gc();
        return size;
    }

    public static void main(String[] args) {
        Payroll payroll = new Payroll();
        payroll.loadStaff();
        long total = 0;
        long printed = 0;
        for (List<Employee> staff : payroll.departments) {
            for (Employee employee : staff) {
                total += payroll.printSlip(employee);
            }
            printed += payroll.closeDepartment();
        }
        System.out.println(total + " cents paid, " + printed + " characters printed");
    }
}
